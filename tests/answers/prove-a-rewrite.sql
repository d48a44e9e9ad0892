-- pass: EXCEPT ALL both ways
SELECT 'old' AS only_in, * FROM (SELECT * FROM old_report EXCEPT ALL SELECT * FROM new_report) o
UNION ALL SELECT 'new', * FROM (SELECT * FROM new_report EXCEPT ALL SELECT * FROM old_report) n;

-- pass: FULL JOIN on numbered copies
WITH o AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM old_report),
n AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM new_report)
SELECT CASE WHEN n.k IS NULL THEN 'old' ELSE 'new' END AS only_in,
  COALESCE(o.customer_id, n.customer_id) AS customer_id, COALESCE(o.amount, n.amount) AS amount
FROM o FULL JOIN n ON o.k = n.k AND o.customer_id IS NOT DISTINCT FROM n.customer_id AND o.amount IS NOT DISTINCT FROM n.amount
WHERE o.k IS NULL OR n.k IS NULL;

-- pass: NOT EXISTS
WITH o AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM old_report),
n AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM new_report)
SELECT 'old' AS only_in, customer_id, amount FROM o WHERE NOT EXISTS (SELECT 1 FROM n WHERE (n.customer_id, n.amount, n.k) IS NOT DISTINCT FROM (o.customer_id, o.amount, o.k))
UNION ALL SELECT 'new', customer_id, amount FROM n WHERE NOT EXISTS (SELECT 1 FROM o WHERE (n.customer_id, n.amount, n.k) IS NOT DISTINCT FROM (o.customer_id, o.amount, o.k));

-- pass: signed counts and generate_series
SELECT CASE WHEN d > 0 THEN 'old' ELSE 'new' END AS only_in, customer_id, amount
FROM (SELECT customer_id, amount, SUM(s)::int AS d FROM (SELECT *, 1 AS s FROM old_report UNION ALL SELECT *, -1 FROM new_report) u GROUP BY 1, 2) x,
  generate_series(1, abs(d));

-- pass: windows over a union
SELECT only_in, customer_id, amount FROM (SELECT *, ROW_NUMBER() OVER w AS k,
  COUNT(*) OVER (PARTITION BY customer_id, amount) - COUNT(*) OVER w AS other
  FROM (SELECT 'old' AS only_in, * FROM old_report UNION ALL SELECT 'new', * FROM new_report) u
  WINDOW w AS (PARTITION BY only_in, customer_id, amount)) x WHERE k > other;

-- fail: UNION drops copies
SELECT 'old' AS only_in, * FROM (SELECT * FROM old_report EXCEPT ALL SELECT * FROM new_report) o
UNION SELECT 'new', * FROM (SELECT * FROM new_report EXCEPT ALL SELECT * FROM old_report) n;

-- fail: plain EXCEPT on the new side
SELECT 'old' AS only_in, * FROM (SELECT * FROM old_report EXCEPT ALL SELECT * FROM new_report) o
UNION ALL SELECT 'new', * FROM (SELECT * FROM new_report EXCEPT SELECT * FROM old_report) n;

-- fail: NULL amounts never match
WITH o AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM old_report),
n AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM new_report)
SELECT CASE WHEN n.k IS NULL THEN 'old' ELSE 'new' END AS only_in,
  COALESCE(o.customer_id, n.customer_id) AS customer_id, COALESCE(o.amount, n.amount) AS amount
FROM o FULL JOIN n ON o.k = n.k AND o.customer_id IS NOT DISTINCT FROM n.customer_id AND o.amount = n.amount
WHERE o.k IS NULL OR n.k IS NULL;

-- fail: a NULL amount matches zero
WITH o AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM old_report),
n AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM new_report)
SELECT CASE WHEN n.k IS NULL THEN 'old' ELSE 'new' END AS only_in,
  COALESCE(o.customer_id, n.customer_id) AS customer_id, COALESCE(o.amount, n.amount) AS amount
FROM o FULL JOIN n ON o.k = n.k AND o.customer_id IS NOT DISTINCT FROM n.customer_id AND COALESCE(o.amount, 0) = COALESCE(n.amount, 0)
WHERE o.k IS NULL OR n.k IS NULL;

-- fail: a NULL customer matches 0
WITH o AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM old_report),
n AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM new_report)
SELECT CASE WHEN n.k IS NULL THEN 'old' ELSE 'new' END AS only_in,
  COALESCE(o.customer_id, n.customer_id) AS customer_id, COALESCE(o.amount, n.amount) AS amount
FROM o FULL JOIN n ON o.k = n.k AND COALESCE(o.customer_id, 0) = COALESCE(n.customer_id, 0) AND o.amount IS NOT DISTINCT FROM n.amount
WHERE o.k IS NULL OR n.k IS NULL;

-- fail: a NULL amount matches -1
WITH o AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM old_report),
n AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS k FROM new_report)
SELECT CASE WHEN n.k IS NULL THEN 'old' ELSE 'new' END AS only_in,
  COALESCE(o.customer_id, n.customer_id) AS customer_id, COALESCE(o.amount, n.amount) AS amount
FROM o FULL JOIN n ON o.k = n.k AND o.customer_id IS NOT DISTINCT FROM n.customer_id AND COALESCE(o.amount, -1) = COALESCE(n.amount, -1)
WHERE o.k IS NULL OR n.k IS NULL;
