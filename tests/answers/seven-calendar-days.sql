-- pass: RANGE with an interval
SELECT order_date, SUM(SUM(amount)) OVER (ORDER BY order_date RANGE INTERVAL '6 days' PRECEDING) AS week_amount
FROM orders GROUP BY order_date ORDER BY order_date;

-- pass: correlated subquery
SELECT order_date, (SELECT SUM(amount) FROM orders x WHERE x.order_date BETWEEN d.order_date - 6 AND d.order_date) AS week_amount
FROM (SELECT DISTINCT order_date FROM orders) d ORDER BY 1;

-- pass: self-join
SELECT d.order_date, SUM(x.amount) AS week_amount FROM (SELECT DISTINCT order_date FROM orders) d
JOIN orders x ON d.order_date - x.order_date BETWEEN 0 AND 6 GROUP BY 1 ORDER BY 1;

-- pass: DISTINCT over day numbers
SELECT DISTINCT order_date, SUM(amount) OVER (ORDER BY order_date - DATE '2000-01-01' RANGE 6 PRECEDING) AS week_amount
FROM orders ORDER BY 1;

-- pass: calendar spine
WITH days AS (SELECT g::date AS order_date FROM generate_series((SELECT MIN(order_date) FROM orders), (SELECT MAX(order_date) FROM orders), INTERVAL '1 day') AS t(g)),
w AS (SELECT order_date, COUNT(order_id) AS n, SUM(SUM(amount)) OVER (ORDER BY order_date ROWS 6 PRECEDING) AS week_amount
  FROM days LEFT JOIN orders USING (order_date) GROUP BY order_date)
SELECT order_date, week_amount FROM w WHERE n > 0 ORDER BY 1;

-- pass: each order spread over seven days
SELECT order_date + n::int AS order_date, SUM(amount) AS week_amount
FROM orders, generate_series(0, 6) AS g(n) GROUP BY 1 HAVING MIN(n) = 0 ORDER BY 1;

-- fail: eight days
SELECT order_date, SUM(SUM(amount)) OVER (ORDER BY order_date RANGE INTERVAL '7 days' PRECEDING) AS week_amount
FROM orders GROUP BY order_date ORDER BY order_date;

-- fail: newest first
SELECT order_date, (SELECT SUM(amount) FROM orders x WHERE x.order_date BETWEEN d.order_date - 6 AND d.order_date) AS week_amount
FROM (SELECT DISTINCT order_date FROM orders) d ORDER BY 1 DESC;

-- fail: no ORDER BY
SELECT d.order_date, SUM(x.amount) AS week_amount FROM (SELECT DISTINCT order_date FROM orders) d
JOIN orders x ON d.order_date - x.order_date BETWEEN 0 AND 6 GROUP BY 1;

-- fail: days of the year
SELECT DISTINCT order_date, SUM(amount) OVER (ORDER BY EXTRACT(DOY FROM order_date) RANGE 6 PRECEDING) AS week_amount
FROM orders ORDER BY 1;

-- fail: drops days that sum to zero
SELECT order_date, SUM(SUM(amount)) OVER (ORDER BY order_date RANGE INTERVAL '6 days' PRECEDING) AS week_amount
FROM orders GROUP BY order_date HAVING SUM(amount) > 0 ORDER BY order_date;

-- fail: resets each month
SELECT order_date, SUM(SUM(amount)) OVER (PARTITION BY date_trunc('month', order_date) ORDER BY order_date RANGE INTERVAL '6 days' PRECEDING) AS week_amount
FROM orders GROUP BY order_date ORDER BY order_date;
