-- pass: LAG and LEAD
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (row_number() OVER w = 1 OR country IS DISTINCT FROM lag(country) OVER w) AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);
COMMIT;

-- pass: NOT EXISTS and correlated subqueries
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM h a WHERE logged AND NOT EXISTS (
  SELECT 1 FROM h b WHERE b.customer_id = a.customer_id AND b.country IS NOT DISTINCT FROM a.country
  AND b.changed_on = (SELECT max(changed_on) FROM h c WHERE c.customer_id = a.customer_id AND c.changed_on < a.changed_on));
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT customer_id, country, changed_on, coalesce(n, '9999-12-31'), n IS NULL FROM (
  SELECT *, (SELECT min(changed_on) FROM m b WHERE b.customer_id = a.customer_id AND b.changed_on > a.changed_on) AS n FROM m a) x;
COMMIT;

-- pass: LATERAL, then repair the ends
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT a.customer_id, a.country, a.changed_on FROM fresh a
LEFT JOIN LATERAL (SELECT * FROM h WHERE h.customer_id = a.customer_id AND h.changed_on < a.changed_on
  ORDER BY h.changed_on DESC LIMIT 1) b ON true
WHERE b.customer_id IS NULL OR a.country IS DISTINCT FROM b.country;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current) SELECT *, '9999-12-31', true FROM m;
UPDATE dim_customer d SET valid_to = n, is_current = false
FROM (SELECT customer_key, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY valid_from) AS n FROM dim_customer) x
WHERE x.customer_key = d.customer_key AND n IS NOT NULL;
COMMIT;

-- pass: islands and one MERGE
MERGE INTO dim_customer t USING (WITH h AS (SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
  UNION ALL SELECT customer_id, country, valid_from FROM dim_customer WHERE is_current
), g AS (SELECT *, row_number() OVER (PARTITION BY customer_id ORDER BY changed_on)
  - row_number() OVER (PARTITION BY customer_id, country ORDER BY changed_on) AS island FROM h
), v AS (SELECT customer_id, country, min(changed_on) AS valid_from FROM g GROUP BY customer_id, country, island)
SELECT *, lead(valid_from, 1, DATE '9999-12-31') OVER w AS valid_to, lead(valid_from) OVER w IS NULL AS is_current
FROM v WINDOW w AS (PARTITION BY customer_id ORDER BY valid_from)) s
ON s.customer_id = t.customer_id AND s.valid_from = t.valid_from
WHEN MATCHED THEN UPDATE SET valid_to = s.valid_to, is_current = s.is_current
WHEN NOT MATCHED THEN INSERT (customer_id, country, valid_from, valid_to, is_current)
VALUES (s.customer_id, s.country, s.valid_from, s.valid_to, s.is_current);

-- pass: islands and ON CONFLICT
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
WITH h AS (SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
  UNION ALL SELECT customer_id, country, valid_from FROM dim_customer WHERE is_current
), g AS (SELECT *, row_number() OVER (PARTITION BY customer_id ORDER BY changed_on)
  - row_number() OVER (PARTITION BY customer_id, country ORDER BY changed_on) AS island FROM h
), v AS (SELECT customer_id, country, min(changed_on) AS valid_from FROM g GROUP BY customer_id, country, island)
SELECT *, lead(valid_from, 1, DATE '9999-12-31') OVER w AS valid_to, lead(valid_from) OVER w IS NULL AS is_current
FROM v WINDOW w AS (PARTITION BY customer_id ORDER BY valid_from)
ON CONFLICT (customer_id, valid_from) DO UPDATE SET valid_to = excluded.valid_to, is_current = excluded.is_current;

-- fail: no transaction
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (row_number() OVER w = 1 OR country IS DISTINCT FROM lag(country) OVER w) AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);

-- fail: a first NULL country is no move
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (country IS DISTINCT FROM lag(country) OVER w) AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);
COMMIT;

-- fail: NULL to NULL is a move
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (row_number() OVER w = 1 OR (country = lag(country) OVER w) IS NOT TRUE) AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);
COMMIT;

-- fail: losing a country is no move
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (row_number() OVER w = 1 OR country IS NOT NULL AND country IS DISTINCT FROM lag(country) OVER w) AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);
COMMIT;

-- fail: closes old versions again
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (row_number() OVER w = 1 OR country IS DISTINCT FROM lag(country) OVER w) AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);
COMMIT;

-- fail: closes on the first fresh row, move or not
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (row_number() OVER w = 1 OR country IS DISTINCT FROM lag(country) OVER w) AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM (SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from) x
  WHERE customer_id IN (SELECT customer_id FROM m) GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);
COMMIT;

-- fail: ignored rows still set the country in force
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, (customer_id, changed_on) IN (SELECT customer_id, changed_on FROM fresh) AS logged,
  true AS is_log FROM country_log UNION ALL SELECT customer_id, country, valid_from, false, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (row_number() OVER w = 1 OR country IS DISTINCT FROM lag(country) OVER w) AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on, is_log)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);
COMMIT;

-- fail: each logged country opens one version at most
BEGIN;
CREATE TEMP TABLE m AS WITH fresh AS (
  SELECT l.* FROM country_log l LEFT JOIN dim_customer d ON d.customer_id = l.customer_id AND d.is_current
  WHERE d.customer_id IS NULL OR l.changed_on > d.valid_from
), h AS (SELECT *, true AS logged FROM fresh UNION ALL SELECT customer_id, country, valid_from, false FROM dim_customer WHERE is_current)
SELECT customer_id, country, changed_on FROM (
  SELECT *, logged AND (row_number() OVER w = 1 OR country IS DISTINCT FROM lag(country) OVER w)
    AND row_number() OVER (PARTITION BY customer_id, country, logged ORDER BY changed_on) = 1 AS is_move
  FROM h WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on)) x WHERE is_move;
UPDATE dim_customer d SET valid_to = f.day, is_current = false
FROM (SELECT customer_id, min(changed_on) AS day FROM m GROUP BY 1) f WHERE f.customer_id = d.customer_id AND d.is_current;
INSERT INTO dim_customer (customer_id, country, valid_from, valid_to, is_current)
SELECT *, lead(changed_on, 1, DATE '9999-12-31') OVER w, lead(changed_on) OVER w IS NULL
FROM m WINDOW w AS (PARTITION BY customer_id ORDER BY changed_on);
COMMIT;
