-- pass: ROW_NUMBER
SELECT order_id, customer_id, status, amount, order_date, updated_at
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS n FROM orders_stage) s
WHERE n = 1 AND order_id IS NOT NULL ORDER BY order_id;

-- pass: DISTINCT ON
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC;

-- pass: NOT EXISTS with a row comparison
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage s
WHERE order_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM orders_stage o WHERE o.order_id = s.order_id
  AND (o.updated_at, o.load_seq) > (s.updated_at, s.load_seq)) ORDER BY 1;

-- pass: correlated LIMIT 1
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage s
WHERE load_seq = (SELECT load_seq FROM orders_stage o WHERE o.order_id = s.order_id ORDER BY updated_at DESC, load_seq DESC LIMIT 1) ORDER BY 1;

-- pass: two rounds of MAX
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage WHERE load_seq IN (
  SELECT MAX(load_seq) FROM orders_stage JOIN (SELECT order_id, MAX(updated_at) AS updated_at FROM orders_stage GROUP BY 1) m
  USING (order_id, updated_at) GROUP BY order_id) ORDER BY 1;

-- pass: ordered ARRAY_AGG
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage WHERE load_seq IN (
  SELECT (ARRAY_AGG(load_seq ORDER BY updated_at DESC, load_seq DESC))[1] FROM orders_stage WHERE order_id IS NOT NULL GROUP BY order_id) ORDER BY 1;

-- fail: no tie-break
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC;

-- fail: last arrival wins
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, load_seq DESC;

-- fail: compares days, not times
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at::date DESC, load_seq DESC;

-- fail: keeps the NULL key
SELECT order_id, customer_id, status, amount, order_date, updated_at
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS n FROM orders_stage) s
WHERE n = 1 ORDER BY order_id;

-- fail: customer is part of the key
SELECT order_id, customer_id, status, amount, order_date, updated_at
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id, customer_id ORDER BY updated_at DESC, load_seq DESC) AS n FROM orders_stage) s
WHERE n = 1 AND order_id IS NOT NULL ORDER BY order_id;

-- fail: NULL amount becomes 0
SELECT DISTINCT ON (order_id) order_id, customer_id, status, COALESCE(amount, 0) AS amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC;

-- fail: prefers rows with an amount
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, amount IS NULL, updated_at DESC, load_seq DESC;

-- fail: ties go to the lowest amount
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, amount, load_seq DESC;

-- fail: takes keys to be positive
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id > 0 ORDER BY order_id, updated_at DESC, load_seq DESC;
