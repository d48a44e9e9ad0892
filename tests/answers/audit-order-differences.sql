-- pass: FULL JOIN
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR s.amount IS DISTINCT FROM t.amount ORDER BY order_id;

-- pass: a negative amount stands for NULL
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR coalesce(s.amount, -1) <> coalesce(t.amount, -1) ORDER BY order_id;

-- pass: three branches
SELECT order_id, 'missing' AS problem, amount AS source_amount, NULL AS target_amount FROM src_orders s
WHERE NOT EXISTS (SELECT 1 FROM dw_orders t WHERE t.order_id = s.order_id)
UNION ALL SELECT order_id, 'extra', NULL, amount FROM dw_orders WHERE order_id NOT IN (SELECT order_id FROM src_orders)
UNION ALL SELECT order_id, 'differs', s.amount, t.amount FROM src_orders s JOIN dw_orders t USING (order_id)
WHERE (s.status, s.amount) IS DISTINCT FROM (t.status, t.amount) ORDER BY 1;

-- pass: EXCEPT both ways
SELECT order_id, CASE sum(side) WHEN 1 THEN 'missing' WHEN 2 THEN 'extra' ELSE 'differs' END AS problem,
  max(amount) FILTER (WHERE side = 1) AS source_amount, max(amount) FILTER (WHERE side = 2) AS target_amount
FROM (SELECT *, 1 AS side FROM (SELECT order_id, status, amount FROM src_orders EXCEPT SELECT order_id, status, amount FROM dw_orders) a
  UNION ALL SELECT *, 2 FROM (SELECT order_id, status, amount FROM dw_orders EXCEPT SELECT order_id, status, amount FROM src_orders) b) x GROUP BY 1 ORDER BY 1;

-- pass: window count
SELECT order_id, CASE sum(side) WHEN 1 THEN 'missing' WHEN 2 THEN 'extra' ELSE 'differs' END AS problem,
  max(amount) FILTER (WHERE side = 1) AS source_amount, max(amount) FILTER (WHERE side = 2) AS target_amount
FROM (SELECT *, count(*) OVER (PARTITION BY order_id, status, amount) AS copies
  FROM (SELECT *, 1 AS side FROM src_orders UNION ALL SELECT *, 2 FROM dw_orders) u) x WHERE copies = 1 GROUP BY 1 ORDER BY 1;

-- fail: NULL equals 0
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR coalesce(s.amount, 0) <> coalesce(t.amount, 0) ORDER BY order_id;

-- fail: NULL differs from NULL
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR (s.amount = t.amount) IS NOT TRUE ORDER BY order_id;

-- fail: tolerates a cent
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR abs(s.amount - t.amount) > 0.01 OR (s.amount IS NULL) <> (t.amount IS NULL) ORDER BY order_id;

-- fail: misses a NULL in the source
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR s.amount <> t.amount OR t.amount IS NULL AND s.amount IS NOT NULL ORDER BY order_id;

-- fail: a NULL amount is taken for an absent order
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.amount IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR s.amount IS DISTINCT FROM t.amount ORDER BY order_id;

-- fail: compares the customer too
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR s.amount IS DISTINCT FROM t.amount OR s.customer_id <> t.customer_id ORDER BY order_id;

-- fail: trusts equal timestamps
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.updated_at IS DISTINCT FROM t.updated_at AND (s.status IS DISTINCT FROM t.status OR s.amount IS DISTINCT FROM t.amount) ORDER BY order_id;

-- fail: orders by the source key
SELECT order_id, CASE WHEN t.order_id IS NULL THEN 'missing' WHEN s.order_id IS NULL THEN 'extra' ELSE 'differs' END AS problem,
  s.amount AS source_amount, t.amount AS target_amount
FROM src_orders s FULL JOIN dw_orders t USING (order_id)
WHERE s.status IS DISTINCT FROM t.status OR s.amount IS DISTINCT FROM t.amount ORDER BY s.order_id;
