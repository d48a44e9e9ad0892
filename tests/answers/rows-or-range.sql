-- pass: ROWS and RANGE
SELECT order_id, SUM(amount) OVER (ORDER BY order_date, order_id ROWS UNBOUNDED PRECEDING) AS after_order,
  SUM(amount) OVER (ORDER BY order_date) AS after_day FROM orders;

-- pass: correlated subqueries
SELECT order_id,
  (SELECT SUM(amount) FROM orders x WHERE (x.order_date, x.order_id) <= (o.order_date, o.order_id)) AS after_order,
  (SELECT SUM(amount) FROM orders x WHERE x.order_date <= o.order_date) AS after_day FROM orders o;

-- pass: self-join with FILTER
SELECT o.order_id, SUM(x.amount) FILTER (WHERE x.order_date < o.order_date OR x.order_id <= o.order_id) AS after_order,
  SUM(x.amount) AS after_day FROM orders o JOIN orders x ON x.order_date <= o.order_date GROUP BY o.order_id;

-- pass: highest running total of the day
SELECT order_id, after_order, MAX(after_order) OVER (PARTITION BY order_date) AS after_day
FROM (SELECT *, SUM(amount) OVER (ORDER BY order_date, order_id) AS after_order FROM orders) r;

-- pass: daily totals joined back
WITH d AS (SELECT order_date, SUM(amount) AS s, SUM(SUM(amount)) OVER (ORDER BY order_date) AS t FROM orders GROUP BY 1)
SELECT order_id, t - s + SUM(amount) OVER (PARTITION BY order_date ORDER BY order_id) AS after_order, t AS after_day
FROM orders JOIN d USING (order_date);

-- fail: ordered by id alone
SELECT order_id, SUM(amount) OVER (ORDER BY order_id ROWS UNBOUNDED PRECEDING) AS after_order,
  SUM(amount) OVER (ORDER BY order_date) AS after_day FROM orders;

-- fail: no tie-break
SELECT order_id, SUM(amount) OVER (ORDER BY order_date ROWS UNBOUNDED PRECEDING) AS after_order,
  SUM(amount) OVER (ORDER BY order_date) AS after_day FROM orders;

-- fail: date and id must both be lower
SELECT o.order_id, SUM(x.amount) FILTER (WHERE x.order_id <= o.order_id) AS after_order,
  SUM(x.amount) AS after_day FROM orders o JOIN orders x ON x.order_date <= o.order_date GROUP BY o.order_id;

-- fail: ties broken by customer first
SELECT order_id, SUM(amount) OVER (ORDER BY order_date, customer_id, order_id ROWS UNBOUNDED PRECEDING) AS after_order,
  SUM(amount) OVER (ORDER BY order_date) AS after_day FROM orders;

-- fail: resets each month
SELECT order_id, SUM(amount) OVER (PARTITION BY date_trunc('month', order_date) ORDER BY order_date, order_id ROWS UNBOUNDED PRECEDING) AS after_order,
  SUM(amount) OVER (PARTITION BY date_trunc('month', order_date) ORDER BY order_date) AS after_day FROM orders;

-- fail: resets each year
SELECT order_id, SUM(amount) OVER (PARTITION BY date_trunc('year', order_date) ORDER BY order_date, order_id ROWS UNBOUNDED PRECEDING) AS after_order,
  SUM(amount) OVER (PARTITION BY date_trunc('year', order_date) ORDER BY order_date) AS after_day FROM orders;
