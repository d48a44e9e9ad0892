-- pass: LEFT JOIN
SELECT s.order_id, CASE WHEN d.order_id IS NULL THEN 'insert' WHEN s.updated_at > d.updated_at THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s LEFT JOIN dw_orders d ON d.order_id = s.order_id ORDER BY 1;

-- pass: EXISTS
SELECT order_id, CASE WHEN order_id NOT IN (SELECT order_id FROM dw_orders) THEN 'insert'
  WHEN EXISTS (SELECT 1 FROM dw_orders d WHERE d.order_id = s.order_id AND d.updated_at < s.updated_at) THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s ORDER BY 1;

-- pass: set operations
SELECT order_id, 'insert' AS merge_action FROM (SELECT order_id FROM clean_stage EXCEPT SELECT order_id FROM dw_orders) n
UNION ALL SELECT order_id, CASE WHEN s.updated_at > d.updated_at THEN 'update' ELSE 'skip' END FROM clean_stage s JOIN dw_orders d USING (order_id) ORDER BY 1;

-- pass: scalar subquery
SELECT COALESCE((SELECT CASE WHEN s.updated_at <= d.updated_at THEN 'skip' ELSE 'update' END FROM dw_orders d WHERE d.order_id = s.order_id), 'insert') AS merge_action, order_id
FROM clean_stage s ORDER BY order_id;

-- pass: LAG over both tables
SELECT order_id, CASE WHEN prev IS NULL THEN 'insert' WHEN updated_at > prev THEN 'update' ELSE 'skip' END AS merge_action
FROM (SELECT *, LAG(updated_at) OVER (PARTITION BY order_id ORDER BY side) AS prev
  FROM (SELECT *, 0 AS side FROM dw_orders UNION ALL SELECT *, 1 FROM clean_stage) u) w WHERE side = 1 ORDER BY 1;

-- fail: a tie updates
SELECT s.order_id, CASE WHEN d.order_id IS NULL THEN 'insert' WHEN s.updated_at >= d.updated_at THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s LEFT JOIN dw_orders d ON d.order_id = s.order_id ORDER BY 1;

-- fail: compares days
SELECT s.order_id, CASE WHEN d.order_id IS NULL THEN 'insert' WHEN s.updated_at::date > d.updated_at::date THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s LEFT JOIN dw_orders d ON d.order_id = s.order_id ORDER BY 1;

-- fail: tests a nullable column for the match
SELECT s.order_id, CASE WHEN d.customer_id IS NULL THEN 'insert' WHEN s.updated_at > d.updated_at THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s LEFT JOIN dw_orders d ON d.order_id = s.order_id ORDER BY 1;

-- fail: skips unchanged values
SELECT s.order_id, CASE WHEN d.order_id IS NULL THEN 'insert' WHEN s.updated_at > d.updated_at AND (s.status <> d.status OR s.amount IS DISTINCT FROM d.amount OR s.customer_id IS DISTINCT FROM d.customer_id OR s.order_date <> d.order_date) THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s LEFT JOIN dw_orders d ON d.order_id = s.order_id ORDER BY 1;

-- fail: joins on the date too
SELECT s.order_id, CASE WHEN d.order_id IS NULL THEN 'insert' WHEN s.updated_at > d.updated_at THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s LEFT JOIN dw_orders d ON d.order_id = s.order_id AND d.order_date = s.order_date ORDER BY 1;

-- fail: compares with a global watermark
SELECT s.order_id, CASE WHEN d.order_id IS NULL THEN 'insert' WHEN s.updated_at > (SELECT MAX(updated_at) FROM dw_orders) THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s LEFT JOIN dw_orders d ON d.order_id = s.order_id ORDER BY 1;

-- fail: compares minutes
SELECT s.order_id, CASE WHEN d.order_id IS NULL THEN 'insert' WHEN date_trunc('minute', s.updated_at) > date_trunc('minute', d.updated_at) THEN 'update' ELSE 'skip' END AS merge_action
FROM clean_stage s LEFT JOIN dw_orders d ON d.order_id = s.order_id ORDER BY 1;
