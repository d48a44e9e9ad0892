-- pass: close, then open
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND c.country IS DISTINCT FROM d.country;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- pass: open, then close
BEGIN;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current
  AND d.country IS NOT DISTINCT FROM c.country);
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND c.country IS DISTINCT FROM d.country;
COMMIT;

-- pass: EXCEPT into a temporary table
CREATE TEMP TABLE m AS SELECT c.* FROM customer_changes c JOIN (SELECT customer_id, country FROM customer_changes
  EXCEPT SELECT customer_id, country FROM dim_customer WHERE is_current) x USING (customer_id);
BEGIN;
UPDATE dim_customer d SET valid_to = m.changed_on, is_current = false FROM m WHERE m.customer_id = d.customer_id AND is_current;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT *, '9999-12-31', true FROM m ORDER BY customer_id DESC;
COMMIT;

-- pass: one MERGE
MERGE INTO dim_customer t USING (
  SELECT customer_id AS k, * FROM customer_changes UNION ALL
  SELECT NULL, c.* FROM customer_changes c JOIN dim_customer d USING (customer_id) WHERE is_current AND c.country IS DISTINCT FROM d.country
) s ON s.k = t.customer_id
WHEN MATCHED AND t.is_current AND t.country IS DISTINCT FROM s.country THEN UPDATE SET valid_to = s.changed_on, is_current = false
WHEN NOT MATCHED THEN INSERT (customer_id, name, country, valid_from, valid_to, is_current)
VALUES (s.customer_id, s.name, s.country, s.changed_on, '9999-12-31', true);

-- pass: correlated subqueries and the end date
BEGIN;
UPDATE dim_customer d SET is_current = false, valid_to = (SELECT changed_on FROM customer_changes c WHERE c.customer_id = d.customer_id)
WHERE valid_to = '9999-12-31' AND EXISTS (SELECT 1 FROM customer_changes c WHERE c.customer_id = d.customer_id AND c.country IS DISTINCT FROM d.country);
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE customer_id NOT IN (SELECT customer_id FROM dim_customer WHERE valid_to = '9999-12-31');
COMMIT;

-- pass: close only versions that began earlier
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND d.valid_from < c.changed_on AND c.country IS DISTINCT FROM d.country;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- fail: no transaction
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND c.country IS DISTINCT FROM d.country;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);

-- fail: NULL to NULL is a move
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND (c.country = d.country) IS NOT TRUE;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- fail: losing a country is no move
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND c.country IS DISTINCT FROM d.country AND c.country IS NOT NULL;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- fail: an empty string stands for NULL
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND coalesce(c.country, '') <> coalesce(d.country, '');
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- fail: closes old versions again
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND c.country IS DISTINCT FROM d.country;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- fail: closes on the last day of the batch
BEGIN;
UPDATE dim_customer d SET valid_to = (SELECT max(changed_on) FROM customer_changes), is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND c.country IS DISTINCT FROM d.country;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- fail: skips a new customer with no country
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND c.country IS DISTINCT FROM d.country;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE (c.country IS NOT NULL OR customer_id IN (SELECT customer_id FROM dim_customer))
AND NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- fail: renames the closed version
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false, name = c.name FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND c.country IS DISTINCT FROM d.country;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, name, country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;

-- fail: the new version keeps the old name
BEGIN;
UPDATE dim_customer d SET valid_to = c.changed_on, is_current = false FROM customer_changes c
WHERE c.customer_id = d.customer_id AND d.is_current AND c.country IS DISTINCT FROM d.country;
INSERT INTO dim_customer (customer_id, name, country, valid_from, valid_to, is_current)
SELECT customer_id, coalesce((SELECT name FROM dim_customer d WHERE d.customer_id = c.customer_id ORDER BY valid_from DESC LIMIT 1), name), country, changed_on, DATE '9999-12-31', true FROM customer_changes c
WHERE NOT EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND d.is_current);
COMMIT;
