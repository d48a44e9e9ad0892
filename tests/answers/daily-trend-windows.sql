-- pass: named window
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(AVG(units) OVER (w ROWS 6 PRECEDING), 2) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- pass: RANGE frame and a cast
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  MAX(units) OVER (w RANGE BETWEEN INTERVAL '1 day' PRECEDING AND INTERVAL '1 day' PRECEDING) AS previous_day,
  (AVG(units) OVER (w ROWS 6 PRECEDING))::numeric(12,2) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- pass: correlated subqueries
SELECT sales_date, units, (SELECT SUM(units) FROM daily_units e WHERE e.sales_date <= d.sales_date) AS running_total,
  (SELECT units FROM daily_units e WHERE e.sales_date = d.sales_date - 1) AS previous_day,
  (SELECT ROUND(AVG(units), 2) FROM (SELECT units FROM daily_units e WHERE e.sales_date <= d.sales_date ORDER BY e.sales_date DESC LIMIT 7) x) AS avg_7,
  (SELECT COUNT(*) + 1 FROM daily_units e WHERE to_char(e.sales_date, 'YYYY-MM') = to_char(d.sales_date, 'YYYY-MM') AND e.units > d.units) AS rank_in_month
FROM daily_units d ORDER BY 1;

-- pass: self-join and GROUP BY
WITH n AS (SELECT *, ROW_NUMBER() OVER (ORDER BY sales_date) i FROM daily_units)
SELECT d.sales_date, d.units, SUM(e.units) FILTER (WHERE e.i <= d.i) AS running_total,
  MAX(e.units) FILTER (WHERE d.sales_date - e.sales_date = 1) AS previous_day,
  ROUND(AVG(e.units) FILTER (WHERE d.i - e.i BETWEEN 0 AND 6), 2) AS avg_7,
  1 + COUNT(*) FILTER (WHERE to_char(e.sales_date, 'YYYY-MM') = to_char(d.sales_date, 'YYYY-MM') AND e.units > d.units) AS rank_in_month
FROM n d, n e GROUP BY 1, 2 ORDER BY 1;

-- pass: average from running totals
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(1.0 * (SUM(units) OVER w - COALESCE(SUM(units) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND 7 PRECEDING), 0))
    / LEAST(ROW_NUMBER() OVER w, 7), 2) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- fail: integer division
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  SUM(units) OVER (w ROWS 6 PRECEDING) / COUNT(*) OVER (w ROWS 6 PRECEDING) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- fail: month with no year
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(AVG(units) OVER (w ROWS 6 PRECEDING), 2) AS avg_7,
  RANK() OVER (PARTITION BY EXTRACT(MONTH FROM sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- fail: year with no month
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(AVG(units) OVER (w ROWS 6 PRECEDING), 2) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('year', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- fail: DENSE_RANK
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(AVG(units) OVER (w ROWS 6 PRECEDING), 2) AS avg_7,
  DENSE_RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- fail: seven days, not rows
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(AVG(units) OVER (w RANGE INTERVAL '6 days' PRECEDING), 2) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- fail: the previous day stops at a month edge
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 AND EXTRACT(DAY FROM sales_date) > 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(AVG(units) OVER (w ROWS 6 PRECEDING), 2) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- fail: average skips days of 0
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(AVG(NULLIF(units, 0)) OVER (w ROWS 6 PRECEDING), 2) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date) ORDER BY sales_date;

-- fail: no ORDER BY
SELECT sales_date, units, SUM(units) OVER w AS running_total,
  CASE WHEN LAG(sales_date) OVER w = sales_date - 1 THEN LAG(units) OVER w END AS previous_day,
  ROUND(AVG(units) OVER (w ROWS 6 PRECEDING), 2) AS avg_7,
  RANK() OVER (PARTITION BY date_trunc('month', sales_date) ORDER BY units DESC) AS rank_in_month
FROM daily_units WINDOW w AS (ORDER BY sales_date);
