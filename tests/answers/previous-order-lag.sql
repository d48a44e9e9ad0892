-- pass: LAG
SELECT order_id, LAG(order_id) OVER w AS previous_id, order_date - LAG(order_date) OVER w AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);

-- pass: LEAD in reverse
SELECT order_id, LEAD(order_id) OVER w AS previous_id, order_date - LEAD(order_date) OVER w AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date DESC, order_id DESC);

-- pass: self-join on row number
WITH r AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY order_date, order_id) AS n FROM orders)
SELECT a.order_id, b.order_id AS previous_id, a.order_date - b.order_date AS days_since
FROM r a LEFT JOIN r b ON b.customer_id = a.customer_id AND b.n = a.n - 1 WHERE a.customer_id IS NOT NULL;

-- pass: one-row frame
SELECT order_id, MAX(order_id) OVER w AS previous_id, order_date - MAX(order_date) OVER w AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING);

-- pass: days taken from an interval
SELECT order_id, LAG(order_id) OVER w AS previous_id, EXTRACT(DAY FROM order_date::timestamp - (LAG(order_date) OVER w)::timestamp) AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);

-- fail: ordered by id alone
SELECT order_id, LAG(order_id) OVER w AS previous_id, order_date - LAG(order_date) OVER w AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_id);

-- fail: no tie-break
SELECT order_id, LAG(order_id) OVER w AS previous_id, order_date - LAG(order_date) OVER w AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date);

-- fail: highest earlier id
SELECT order_id, MAX(order_id) OVER w AS previous_id, order_date - MAX(order_date) OVER w AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

-- fail: subtracts days of the month
SELECT order_id, LAG(order_id) OVER w AS previous_id, EXTRACT(DAY FROM order_date) - LAG(EXTRACT(DAY FROM order_date)) OVER w AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);

-- fail: day part of AGE drops whole months
SELECT order_id, LAG(order_id) OVER w AS previous_id, EXTRACT(DAY FROM AGE(order_date, LAG(order_date) OVER w)) AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);

-- fail: subtracts days of the year
SELECT order_id, LAG(order_id) OVER w AS previous_id, EXTRACT(DOY FROM order_date) - LAG(EXTRACT(DOY FROM order_date)) OVER w AS days_since
FROM orders WHERE customer_id IS NOT NULL
WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);
