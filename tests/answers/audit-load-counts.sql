-- pass: ROW_NUMBER and FILTER
WITH s AS (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rn FROM orders_stage)
SELECT count(*) AS rows_read, count(*) FILTER (WHERE s.order_id IS NULL) AS rejected,
  count(s.order_id) FILTER (WHERE rn > 1) AS duplicates,
  count(s.order_id) FILTER (WHERE rn = 1 AND t.order_id IS NULL) AS inserted,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at > t.updated_at) AS updated,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at <= t.updated_at) AS skipped
FROM s LEFT JOIN dw_orders t ON t.order_id = s.order_id;

-- pass: group first
SELECT coalesce(sum(n), 0) AS rows_read, coalesce(sum(n) FILTER (WHERE s.order_id IS NULL), 0) AS rejected,
  coalesce(sum(n - 1) FILTER (WHERE s.order_id IS NOT NULL), 0) AS duplicates, count(s.order_id) - count(t.order_id) AS inserted,
  count(CASE WHEN u > updated_at THEN 1 END) AS updated, count(CASE WHEN u <= updated_at THEN 1 END) AS skipped
FROM (SELECT order_id, count(*) AS n, max(updated_at) AS u FROM orders_stage GROUP BY 1) s LEFT JOIN dw_orders t ON t.order_id = s.order_id;

-- pass: distinct counts
SELECT count(*) AS rows_read, count(*) - count(order_id) AS rejected, count(order_id) - count(DISTINCT order_id) AS duplicates,
  count(DISTINCT order_id) FILTER (WHERE t.status IS NULL) AS inserted,
  count(DISTINCT order_id) FILTER (WHERE s.updated_at > t.updated_at) AS updated,
  count(DISTINCT t.order_id) - count(DISTINCT order_id) FILTER (WHERE s.updated_at > t.updated_at) AS skipped
FROM orders_stage s LEFT JOIN dw_orders t USING (order_id);

-- pass: scalar subqueries
SELECT count(*) AS rows_read, count(*) - count(order_id) AS rejected, count(order_id) - count(DISTINCT order_id) AS duplicates,
  (SELECT count(order_id) FROM (SELECT order_id FROM orders_stage EXCEPT SELECT order_id FROM dw_orders) x) AS inserted,
  (SELECT count(*) FROM dw_orders t WHERE updated_at < ANY (SELECT updated_at FROM orders_stage s WHERE s.order_id = t.order_id)) AS updated,
  (SELECT count(*) FROM dw_orders t WHERE updated_at >= (SELECT max(updated_at) FROM orders_stage s WHERE s.order_id = t.order_id)) AS skipped
FROM orders_stage;

-- pass: label each row
SELECT count(*) AS rows_read, count(nullif(k = 1, false)) AS rejected, count(nullif(k = 2, false)) AS duplicates,
  count(nullif(k = 3, false)) AS inserted, count(nullif(k = 4, false)) AS updated, count(nullif(k = 5, false)) AS skipped
FROM (SELECT CASE WHEN s.order_id IS NULL THEN 1
  WHEN EXISTS (SELECT 1 FROM orders_stage b WHERE b.order_id = s.order_id AND (b.updated_at, b.load_seq) > (s.updated_at, s.load_seq)) THEN 2
  WHEN t.order_id IS NULL THEN 3 WHEN s.updated_at > t.updated_at THEN 4 ELSE 5 END AS k
  FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id) x;

-- fail: NULL keys are duplicates too
WITH s AS (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rn FROM orders_stage)
SELECT count(*) AS rows_read, count(*) FILTER (WHERE s.order_id IS NULL) AS rejected,
  count(*) FILTER (WHERE rn > 1) AS duplicates,
  count(s.order_id) FILTER (WHERE rn = 1 AND t.order_id IS NULL) AS inserted,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at > t.updated_at) AS updated,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at <= t.updated_at) AS skipped
FROM s LEFT JOIN dw_orders t ON t.order_id = s.order_id;

-- fail: counts only second rows
WITH s AS (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rn FROM orders_stage)
SELECT count(*) AS rows_read, count(*) FILTER (WHERE s.order_id IS NULL) AS rejected,
  count(s.order_id) FILTER (WHERE rn = 2) AS duplicates,
  count(s.order_id) FILTER (WHERE rn = 1 AND t.order_id IS NULL) AS inserted,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at > t.updated_at) AS updated,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at <= t.updated_at) AS skipped
FROM s LEFT JOIN dw_orders t ON t.order_id = s.order_id;

-- fail: tied rows both win
WITH s AS (SELECT *, rank() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rn FROM orders_stage)
SELECT count(*) AS rows_read, count(*) FILTER (WHERE s.order_id IS NULL) AS rejected,
  count(s.order_id) FILTER (WHERE rn > 1) AS duplicates,
  count(s.order_id) FILTER (WHERE rn = 1 AND t.order_id IS NULL) AS inserted,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at > t.updated_at) AS updated,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at <= t.updated_at) AS skipped
FROM s LEFT JOIN dw_orders t ON t.order_id = s.order_id;

-- fail: NULL on an empty stage
SELECT sum(n) AS rows_read, coalesce(sum(n) FILTER (WHERE s.order_id IS NULL), 0) AS rejected,
  coalesce(sum(n - 1) FILTER (WHERE s.order_id IS NOT NULL), 0) AS duplicates, count(s.order_id) - count(t.order_id) AS inserted,
  count(CASE WHEN u > updated_at THEN 1 END) AS updated, count(CASE WHEN u <= updated_at THEN 1 END) AS skipped
FROM (SELECT order_id, count(*) AS n, max(updated_at) AS u FROM orders_stage GROUP BY 1) s LEFT JOIN dw_orders t ON t.order_id = s.order_id;

-- fail: an order is both updated and skipped
SELECT count(*) AS rows_read, count(*) - count(order_id) AS rejected, count(order_id) - count(DISTINCT order_id) AS duplicates,
  count(DISTINCT order_id) FILTER (WHERE t.status IS NULL) AS inserted,
  count(DISTINCT order_id) FILTER (WHERE s.updated_at > t.updated_at) AS updated,
  count(DISTINCT order_id) FILTER (WHERE s.updated_at <= t.updated_at) AS skipped
FROM orders_stage s LEFT JOIN dw_orders t USING (order_id);

-- fail: a NULL customer is taken for a new order
WITH s AS (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rn FROM orders_stage)
SELECT count(*) AS rows_read, count(*) FILTER (WHERE s.order_id IS NULL) AS rejected,
  count(s.order_id) FILTER (WHERE rn > 1) AS duplicates,
  count(s.order_id) FILTER (WHERE rn = 1 AND t.customer_id IS NULL) AS inserted,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at > t.updated_at) AS updated,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at <= t.updated_at) AS skipped
FROM s LEFT JOIN dw_orders t ON t.order_id = s.order_id;

-- fail: compares days
WITH s AS (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rn FROM orders_stage)
SELECT count(*) AS rows_read, count(*) FILTER (WHERE s.order_id IS NULL) AS rejected,
  count(s.order_id) FILTER (WHERE rn > 1) AS duplicates,
  count(s.order_id) FILTER (WHERE rn = 1 AND t.order_id IS NULL) AS inserted,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at::date > t.updated_at::date) AS updated,
  count(*) FILTER (WHERE rn = 1 AND s.updated_at::date <= t.updated_at::date) AS skipped
FROM s LEFT JOIN dw_orders t ON t.order_id = s.order_id;
