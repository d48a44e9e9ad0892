-- pass: HAVING
SELECT order_id, COUNT(*) AS rows_in_batch FROM orders_stage
GROUP BY order_id HAVING COUNT(*) > 1 OR order_id IS NULL ORDER BY order_id NULLS LAST;

-- pass: UNION ALL
SELECT order_id, COUNT(*) AS rows_in_batch FROM orders_stage WHERE order_id IS NOT NULL GROUP BY 1 HAVING COUNT(*) > 1
UNION ALL SELECT NULL, COUNT(*) FROM orders_stage WHERE order_id IS NULL HAVING COUNT(*) > 0 ORDER BY 1;

-- pass: window count
SELECT DISTINCT * FROM (SELECT order_id, COUNT(*) OVER (PARTITION BY order_id) AS rows_in_batch FROM orders_stage) s
WHERE rows_in_batch > 1 OR order_id IS NULL ORDER BY 1;

-- pass: EXISTS
SELECT order_id, SUM(1) AS rows_in_batch FROM orders_stage s WHERE order_id IS NULL
OR EXISTS (SELECT 1 FROM orders_stage o WHERE o.order_id = s.order_id AND o.load_seq <> s.load_seq) GROUP BY 1 ORDER BY 1;

-- pass: EXCEPT ALL and a correlated count
SELECT DISTINCT order_id, (SELECT COUNT(*) FROM orders_stage o WHERE o.order_id IS NOT DISTINCT FROM k.order_id) AS rows_in_batch
FROM (SELECT order_id FROM orders_stage EXCEPT ALL SELECT DISTINCT order_id FROM orders_stage WHERE order_id IS NOT NULL) k ORDER BY 1;

-- fail: misses a lone NULL
SELECT order_id, COUNT(*) AS rows_in_batch FROM orders_stage
GROUP BY order_id HAVING COUNT(*) > 1 ORDER BY order_id NULLS LAST;

-- fail: finds pairs only
SELECT order_id, COUNT(*) AS rows_in_batch FROM orders_stage
GROUP BY order_id HAVING COUNT(*) = 2 OR order_id IS NULL ORDER BY order_id NULLS LAST;

-- fail: reports zero NULL keys
SELECT order_id, COUNT(*) AS rows_in_batch FROM orders_stage WHERE order_id IS NOT NULL GROUP BY 1 HAVING COUNT(*) > 1
UNION ALL SELECT NULL, COUNT(*) FROM orders_stage WHERE order_id IS NULL ORDER BY 1;

-- fail: ignores identical rows
SELECT order_id, COUNT(*) AS rows_in_batch FROM (SELECT DISTINCT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage) s
GROUP BY order_id HAVING COUNT(*) > 1 OR order_id IS NULL ORDER BY order_id NULLS LAST;

-- fail: counts amounts
SELECT order_id, COUNT(amount) AS rows_in_batch FROM orders_stage
GROUP BY order_id HAVING COUNT(amount) > 1 OR order_id IS NULL ORDER BY order_id NULLS LAST;

-- fail: NULL first
SELECT order_id, COUNT(*) AS rows_in_batch FROM orders_stage
GROUP BY order_id HAVING COUNT(*) > 1 OR order_id IS NULL ORDER BY order_id NULLS FIRST;

-- fail: orders by count first
SELECT order_id, COUNT(*) AS rows_in_batch FROM orders_stage
GROUP BY order_id HAVING COUNT(*) > 1 OR order_id IS NULL ORDER BY rows_in_batch DESC, order_id NULLS LAST;

-- fail: sorts keys as text
SELECT order_id, COUNT(*) AS rows_in_batch FROM orders_stage
GROUP BY order_id HAVING COUNT(*) > 1 OR order_id IS NULL ORDER BY order_id::text NULLS LAST;
