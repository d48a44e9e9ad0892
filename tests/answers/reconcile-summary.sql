-- pass: FULL JOIN
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, COALESCE(SUM(d.amount), 0) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND (s.status <> d.status OR s.amount IS DISTINCT FROM d.amount)) AS values_differ
FROM src_orders s FULL JOIN dw_orders d ON s.order_id = d.order_id;

-- pass: NOT IN and a row comparison
SELECT * FROM (SELECT COUNT(*) AS source_rows, COALESCE(SUM(amount), 0) AS source_amount FROM src_orders) a,
  (SELECT COUNT(*) AS target_rows, COALESCE(SUM(amount), 0) AS target_amount FROM dw_orders) b,
  (SELECT COUNT(*) AS missing_in_target FROM src_orders WHERE order_id NOT IN (SELECT order_id FROM dw_orders)) m,
  (SELECT COUNT(*) AS extra_in_target FROM dw_orders WHERE order_id NOT IN (SELECT order_id FROM src_orders)) e,
  (SELECT COUNT(*) AS values_differ FROM src_orders s JOIN dw_orders d USING (order_id) WHERE (s.status, s.amount) IS DISTINCT FROM (d.status, d.amount)) v;

-- pass: INTERSECT and arithmetic
WITH k AS (SELECT order_id FROM src_orders INTERSECT SELECT order_id FROM dw_orders),
v AS (SELECT order_id, status, amount FROM src_orders INTERSECT SELECT order_id, status, amount FROM dw_orders)
SELECT a.*, b.*, source_rows - n AS missing_in_target, target_rows - n AS extra_in_target, n - (SELECT COUNT(*) FROM v) AS values_differ
FROM (SELECT COUNT(*) AS source_rows, COALESCE(SUM(amount), 0) AS source_amount FROM src_orders) a,
  (SELECT COUNT(*) AS target_rows, COALESCE(SUM(amount), 0) AS target_amount FROM dw_orders) b,
  (SELECT COUNT(*) AS n FROM k) c;

-- pass: UNION ALL grouped by key
SELECT * FROM (SELECT COUNT(*) AS source_rows, COALESCE(SUM(amount), 0) AS source_amount FROM src_orders) a,
  (SELECT COUNT(*) AS target_rows, COALESCE(SUM(amount), 0) AS target_amount FROM dw_orders) b,
  (SELECT COUNT(CASE WHEN t = 1 THEN 1 END) AS missing_in_target, COUNT(CASE WHEN t = 2 THEN 1 END) AS extra_in_target, COUNT(CASE WHEN n = 2 THEN 1 END) AS values_differ
   FROM (SELECT SUM(side) AS t, COUNT(DISTINCT (status, amount)) AS n
     FROM (SELECT *, 1 AS side FROM src_orders UNION ALL SELECT *, 2 FROM dw_orders) u GROUP BY order_id) g) c;

-- pass: key spine and a sentinel that the CHECK rules out
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, COALESCE(SUM(d.amount), 0) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND (s.status <> d.status OR COALESCE(s.amount, -1) <> COALESCE(d.amount, -1))) AS values_differ
FROM (SELECT order_id FROM src_orders UNION SELECT order_id FROM dw_orders) k
LEFT JOIN src_orders s ON s.order_id = k.order_id LEFT JOIN dw_orders d ON d.order_id = k.order_id;

-- fail: NULL equals 0
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, COALESCE(SUM(d.amount), 0) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND (s.status <> d.status OR COALESCE(s.amount, 0) <> COALESCE(d.amount, 0))) AS values_differ
FROM src_orders s FULL JOIN dw_orders d ON s.order_id = d.order_id;

-- fail: NULL differs from NULL
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, COALESCE(SUM(d.amount), 0) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND (s.status <> d.status OR (s.amount = d.amount) IS NOT TRUE)) AS values_differ
FROM src_orders s FULL JOIN dw_orders d ON s.order_id = d.order_id;

-- fail: NULL total
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, SUM(d.amount) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND (s.status <> d.status OR s.amount IS DISTINCT FROM d.amount)) AS values_differ
FROM src_orders s FULL JOIN dw_orders d ON s.order_id = d.order_id;

-- fail: compares the customer too
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, COALESCE(SUM(d.amount), 0) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND (s.status <> d.status OR s.customer_id <> d.customer_id OR s.amount IS DISTINCT FROM d.amount)) AS values_differ
FROM src_orders s FULL JOIN dw_orders d ON s.order_id = d.order_id;

-- fail: compares the time instead
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, COALESCE(SUM(d.amount), 0) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND s.updated_at <> d.updated_at) AS values_differ
FROM src_orders s FULL JOIN dw_orders d ON s.order_id = d.order_id;

-- fail: misses rows where both differ
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, COALESCE(SUM(d.amount), 0) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND (s.status <> d.status) <> (s.amount IS DISTINCT FROM d.amount)) AS values_differ
FROM src_orders s FULL JOIN dw_orders d ON s.order_id = d.order_id;

-- fail: compares rounded amounts
SELECT COUNT(s.order_id) AS source_rows, COUNT(d.order_id) AS target_rows,
  COALESCE(SUM(s.amount), 0) AS source_amount, COALESCE(SUM(d.amount), 0) AS target_amount,
  COUNT(*) FILTER (WHERE d.order_id IS NULL) AS missing_in_target, COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
  COUNT(*) FILTER (WHERE s.order_id = d.order_id AND (s.status <> d.status OR ROUND(s.amount) IS DISTINCT FROM ROUND(d.amount))) AS values_differ
FROM src_orders s FULL JOIN dw_orders d ON s.order_id = d.order_id;
