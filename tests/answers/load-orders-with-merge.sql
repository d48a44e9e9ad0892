-- pass: ROW_NUMBER
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- pass: DISTINCT ON
MERGE INTO dw_orders t USING (
SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- pass: NOT EXISTS
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage a WHERE order_id IS NOT NULL
AND NOT EXISTS (SELECT 1 FROM orders_stage b WHERE b.order_id = a.order_id
  AND (b.updated_at > a.updated_at OR b.updated_at = a.updated_at AND b.load_seq > a.load_seq))
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- pass: correlated LIMIT
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage a
WHERE load_seq = (SELECT load_seq FROM orders_stage b WHERE b.order_id = a.order_id ORDER BY updated_at DESC, load_seq DESC LIMIT 1)
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- pass: two aggregates
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM orders_stage WHERE load_seq IN (
  SELECT max(load_seq) FROM orders_stage JOIN (SELECT order_id, max(updated_at) AS updated_at FROM orders_stage GROUP BY 1) m
  USING (order_id, updated_at) GROUP BY order_id)
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- pass: temporary table
CREATE TEMP TABLE w AS SELECT DISTINCT ON (order_id) order_id, customer_id, status, amount, order_date, updated_at
FROM orders_stage WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC;
MERGE INTO dw_orders t USING (
SELECT * FROM w
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- pass: DO NOTHING for stale rows, and a row assignment
MERGE INTO dw_orders t USING (SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at <= t.updated_at THEN DO NOTHING
WHEN MATCHED THEN UPDATE SET (customer_id, status, amount, order_date, updated_at)
  = (s.customer_id, s.status, s.amount, s.order_date, s.updated_at)
WHEN NOT MATCHED THEN INSERT VALUES (s.*);

-- fail: an equally old row overwrites
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at >= t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- fail: no tie-break
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- fail: a tie goes to the lowest amount
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, amount, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- fail: a NULL amount is not copied
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = coalesce(s.amount, t.amount), order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- fail: a NULL customer is not copied
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = coalesce(s.customer_id, t.customer_id), status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- fail: order_date is not copied
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- fail: compares days
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at::date > t.updated_at::date THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- fail: skips a newer row with the same values
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at
  AND (s.customer_id, s.status, s.amount, s.order_date) IS DISTINCT FROM (t.customer_id, t.status, t.amount, t.order_date) THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);

-- fail: drops rows behind a global watermark
MERGE INTO dw_orders t USING (
SELECT order_id, customer_id, status, amount, order_date, updated_at FROM (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS rn
  FROM orders_stage WHERE order_id IS NOT NULL
  AND updated_at > (SELECT coalesce(max(updated_at), '-infinity') FROM dw_orders)) r WHERE rn = 1
) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET customer_id = s.customer_id, status = s.status,
  amount = s.amount, order_date = s.order_date, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.customer_id, s.status, s.amount, s.order_date, s.updated_at);
