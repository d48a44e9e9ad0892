-- pass: VALUES
SELECT d AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d)
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' GROUP BY d ORDER BY d;

-- pass: generate_series, left as timestamps
SELECT d AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM generate_series(DATE '2026-01-19', DATE '2026-01-21', INTERVAL '1 day') g(d)
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' GROUP BY d ORDER BY d;

-- pass: generate_series with a bare alias
SELECT d::date AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM generate_series('2026-01-19'::date, '2026-01-21'::date, '1 day'::interval) AS d
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' GROUP BY d ORDER BY d;

-- pass: recursive spine and subqueries
WITH RECURSIVE s(d) AS (SELECT DATE '2026-01-19' UNION ALL SELECT d + 1 FROM s WHERE d < DATE '2026-01-21')
SELECT d AS sales_date, (SELECT COUNT(*) FROM dw_orders WHERE order_date = d AND status = 'paid') AS paid_orders,
  (SELECT COALESCE(SUM(amount), 0) FROM dw_orders WHERE order_date = d AND status = 'paid') AS paid_amount FROM s ORDER BY 1;

-- pass: zero rows by UNION ALL
SELECT d AS sales_date, SUM(n) AS paid_orders, SUM(a) AS paid_amount FROM (
  SELECT DATE '2026-01-19' + i::int AS d, 0 AS n, 0 AS a FROM generate_series(0, 2) g(i) UNION ALL
  SELECT order_date, 1, amount FROM dw_orders WHERE status = 'paid' AND order_date BETWEEN '2026-01-19' AND '2026-01-21') u GROUP BY 1 ORDER BY 1;

-- pass: LATERAL
SELECT d AS sales_date, x.* FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d),
LATERAL (SELECT COUNT(*) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount FROM dw_orders WHERE order_date = d AND status = 'paid') x ORDER BY 1;

-- fail: counts the spine row
SELECT d AS sales_date, COUNT(*) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d)
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' GROUP BY d ORDER BY d;

-- fail: counts customers
SELECT d AS sales_date, COUNT(customer_id) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d)
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' GROUP BY d ORDER BY d;

-- fail: sums distinct amounts
SELECT d AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(SUM(DISTINCT amount), 0) AS paid_amount
FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d)
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' GROUP BY d ORDER BY d;

-- fail: takes days from the data
SELECT d AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM (SELECT DISTINCT order_date AS d FROM dw_orders WHERE order_date BETWEEN '2026-01-19' AND '2026-01-21') v
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' GROUP BY d ORDER BY d;

-- fail: filters after the join
SELECT d AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d)
LEFT JOIN dw_orders ON order_date = d WHERE status = 'paid' OR status IS NULL GROUP BY d ORDER BY d;

-- fail: cancelled orders count
SELECT d AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d)
LEFT JOIN dw_orders ON order_date = d AND status NOT IN ('pending', 'shipped') GROUP BY d ORDER BY d;

-- fail: drops free orders
SELECT d AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(SUM(amount), 0) AS paid_amount
FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d)
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' AND amount IS DISTINCT FROM 0 GROUP BY d ORDER BY d;

-- fail: rounds the total
SELECT d AS sales_date, COUNT(order_id) AS paid_orders, COALESCE(ROUND(SUM(amount)), 0) AS paid_amount
FROM (VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')) v(d)
LEFT JOIN dw_orders ON order_date = d AND status = 'paid' GROUP BY d ORDER BY d;
