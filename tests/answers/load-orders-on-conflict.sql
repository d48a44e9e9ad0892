-- pass: ROW_NUMBER
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- pass: DISTINCT ON
INSERT INTO dw_orders
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- pass: NOT EXISTS
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage a WHERE order_id IS NOT NULL
AND NOT EXISTS (SELECT 1 FROM orders_stage b WHERE b.order_id = a.order_id
  AND (b.updated_at > a.updated_at OR b.updated_at = a.updated_at AND b.load_seq > a.load_seq))
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- pass: correlated LIMIT
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage a
WHERE load_seq = (SELECT load_seq FROM orders_stage b WHERE b.order_id = a.order_id ORDER BY updated_at DESC, load_seq DESC LIMIT 1)
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- pass: two aggregates
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage WHERE load_seq IN (
  SELECT max(load_seq) FROM orders_stage JOIN (SELECT order_id, max(updated_at) AS updated_at FROM orders_stage GROUP BY 1) m
  USING (order_id, updated_at) GROUP BY order_id)
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- pass: temporary table
CREATE TEMP TABLE w AS SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC;
INSERT INTO dw_orders
SELECT * FROM w
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- pass: UPDATE, then DO NOTHING
CREATE TEMP TABLE w AS SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC;
UPDATE dw_orders t SET customer_id = w.customer_id, status = w.status,
  amount = w.amount, order_date = w.order_date, updated_at = w.updated_at
FROM w WHERE w.order_id = t.order_id AND w.updated_at > t.updated_at;
INSERT INTO dw_orders SELECT * FROM w ON CONFLICT DO NOTHING;

-- fail: an equally old row overwrites
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at >= dw_orders.updated_at;

-- fail: no tie-break
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- fail: a tie goes to the lowest amount
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, amount, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- fail: a NULL amount is not copied
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = coalesce(excluded.amount, dw_orders.amount), order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- fail: a NULL customer is not copied
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = coalesce(excluded.customer_id, dw_orders.customer_id), status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- fail: order_date is not copied
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;

-- fail: compares days
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at::date > dw_orders.updated_at::date;

-- fail: skips a newer row with the same values
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at
  AND (excluded.customer_id, excluded.status, excluded.amount, excluded.order_date) IS DISTINCT FROM (dw_orders.customer_id, dw_orders.status, dw_orders.amount, dw_orders.order_date);

-- fail: drops rows behind a global watermark
INSERT INTO dw_orders
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL
  AND updated_at > (SELECT coalesce(max(updated_at), '-infinity') FROM dw_orders)) r WHERE rn = 1
ON CONFLICT (order_id) DO UPDATE SET customer_id = excluded.customer_id, status = excluded.status,
  amount = excluded.amount, order_date = excluded.order_date, updated_at = excluded.updated_at
WHERE excluded.updated_at > dw_orders.updated_at;
