-- pass: CASE around each window
SELECT order_id,
  CASE WHEN customer_id IS NULL THEN 0 ELSE COUNT(*) OVER w END AS customer_orders,
  CASE WHEN customer_id IS NOT NULL THEN SUM(amount) OVER w END AS customer_total
FROM orders WINDOW w AS (PARTITION BY customer_id);

-- pass: FILTER
SELECT order_id, COUNT(customer_id) OVER w AS customer_orders,
  SUM(amount) FILTER (WHERE customer_id IS NOT NULL) OVER w AS customer_total
FROM orders WINDOW w AS (PARTITION BY customer_id);

-- pass: guests added by UNION ALL
SELECT order_id, COUNT(*) OVER (PARTITION BY customer_id) AS customer_orders,
  SUM(amount) OVER (PARTITION BY customer_id) AS customer_total
FROM orders WHERE customer_id IS NOT NULL
UNION ALL SELECT order_id, 0, NULL FROM orders WHERE customer_id IS NULL;

-- pass: LEFT JOIN to distinct window rows
SELECT order_id, COALESCE(n, 0) AS customer_orders, t AS customer_total
FROM orders LEFT JOIN (SELECT DISTINCT customer_id, COUNT(*) OVER w AS n, SUM(amount) OVER w AS t
  FROM orders WINDOW w AS (PARTITION BY customer_id)) x USING (customer_id);

-- pass: ordered window with a full frame
SELECT order_id, COUNT(customer_id) OVER w AS customer_orders,
  SUM(CASE WHEN customer_id = customer_id THEN amount END) OVER w AS customer_total
FROM orders WINDOW w AS (PARTITION BY customer_id ORDER BY order_id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);

-- fail: guests share a total
SELECT order_id, COUNT(customer_id) OVER w AS customer_orders,
  SUM(amount) OVER w AS customer_total
FROM orders WINDOW w AS (PARTITION BY customer_id);

-- fail: running totals
SELECT order_id, COUNT(customer_id) OVER w AS customer_orders,
  SUM(amount) FILTER (WHERE customer_id IS NOT NULL) OVER w AS customer_total
FROM orders WINDOW w AS (PARTITION BY customer_id ORDER BY order_date);

-- fail: a zero total becomes NULL
SELECT order_id,
  CASE WHEN customer_id IS NULL THEN 0 ELSE COUNT(*) OVER w END AS customer_orders,
  NULLIF(SUM(CASE WHEN customer_id IS NULL THEN 0 ELSE amount END) OVER w, 0) AS customer_total
FROM orders WINDOW w AS (PARTITION BY customer_id);

-- fail: equal amounts count once
SELECT order_id,
  CASE WHEN customer_id IS NULL THEN 0 ELSE COUNT(*) OVER w END AS customer_orders,
  CASE WHEN customer_id IS NOT NULL THEN SUM(amount) FILTER (WHERE nth = 1) OVER w END AS customer_total
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount ORDER BY order_id) AS nth FROM orders) o
WINDOW w AS (PARTITION BY customer_id);

-- fail: customer ids are taken to be positive
SELECT order_id, COUNT(customer_id) OVER w AS customer_orders,
  SUM(amount) FILTER (WHERE customer_id > 0) OVER w AS customer_total
FROM orders WINDOW w AS (PARTITION BY customer_id);

-- fail: cents are rounded away
SELECT order_id,
  CASE WHEN customer_id IS NULL THEN 0 ELSE COUNT(*) OVER w END AS customer_orders,
  CASE WHEN customer_id IS NOT NULL THEN SUM(amount::int) OVER w END AS customer_total
FROM orders WINDOW w AS (PARTITION BY customer_id);
