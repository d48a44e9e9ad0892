-- pass: date minus row number
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, checked_on - (ROW_NUMBER() OVER (PARTITION BY product_id, in_stock ORDER BY checked_on))::int AS g FROM stock_checks) x
GROUP BY product_id, in_stock, g;

-- pass: LAG and a running sum
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, SUM(b) OVER (PARTITION BY product_id ORDER BY checked_on) AS g
  FROM (SELECT *, CASE WHEN LAG(in_stock) OVER w = in_stock AND checked_on - LAG(checked_on) OVER w = 1 THEN 0 ELSE 1 END AS b
    FROM stock_checks WINDOW w AS (PARTITION BY product_id ORDER BY checked_on)) x) y GROUP BY product_id, in_stock, g;

-- pass: starts and ends by EXCEPT
WITH s(product_id, in_stock, d) AS (SELECT product_id, in_stock, checked_on FROM stock_checks)
SELECT product_id, in_stock, a.d AS first_day, MIN(b.d) AS last_day
FROM (SELECT * FROM s EXCEPT SELECT product_id, in_stock, d + 1 FROM s) a
JOIN (SELECT * FROM s EXCEPT SELECT product_id, in_stock, d - 1 FROM s) b USING (product_id, in_stock) WHERE b.d >= a.d GROUP BY 1, 2, 3;

-- pass: recursion
WITH RECURSIVE r(product_id, in_stock, f, l) AS (SELECT product_id, in_stock, checked_on, checked_on FROM stock_checks
  UNION ALL SELECT r.product_id, r.in_stock, f, checked_on FROM r JOIN stock_checks s USING (product_id, in_stock) WHERE checked_on = l + 1)
SELECT product_id, in_stock, MIN(f) AS first_day, l AS last_day FROM (SELECT product_id, in_stock, f, MAX(l) AS l FROM r GROUP BY 1, 2, 3) x GROUP BY 1, 2, 4;

-- pass: correlated count
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, checked_on - INTERVAL '1 day' * (SELECT COUNT(*) FROM stock_checks p
  WHERE p.product_id = s.product_id AND p.in_stock = s.in_stock AND p.checked_on < s.checked_on) AS g FROM stock_checks s) x GROUP BY 1, 2, g;

-- fail: one missing day is bridged
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, SUM(b) OVER (PARTITION BY product_id ORDER BY checked_on) AS g
  FROM (SELECT *, CASE WHEN LAG(in_stock) OVER w = in_stock AND checked_on - LAG(checked_on) OVER w <= 2 THEN 0 ELSE 1 END AS b
    FROM stock_checks WINDOW w AS (PARTITION BY product_id ORDER BY checked_on)) x) y GROUP BY product_id, in_stock, g;

-- fail: numbered across both values
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, checked_on - (ROW_NUMBER() OVER (PARTITION BY product_id ORDER BY checked_on))::int AS g FROM stock_checks) x
GROUP BY product_id, in_stock, g;

-- fail: numbered across products
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, checked_on - (ROW_NUMBER() OVER (PARTITION BY in_stock ORDER BY checked_on))::int AS g FROM stock_checks) x
GROUP BY product_id, in_stock, g;

-- fail: day of the month
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, EXTRACT(DAY FROM checked_on) - (ROW_NUMBER() OVER (PARTITION BY product_id, in_stock ORDER BY checked_on))::int AS g FROM stock_checks) x
GROUP BY product_id, in_stock, g;

-- fail: day of the year
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, SUM(b) OVER (PARTITION BY product_id ORDER BY checked_on) AS g
  FROM (SELECT *, CASE WHEN LAG(in_stock) OVER w = in_stock AND EXTRACT(DOY FROM checked_on) - LAG(EXTRACT(DOY FROM checked_on)) OVER w = 1 THEN 0 ELSE 1 END AS b
    FROM stock_checks WINDOW w AS (PARTITION BY product_id ORDER BY checked_on)) x) y GROUP BY product_id, in_stock, g;

-- fail: numbered in stored order
SELECT product_id, in_stock, MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
FROM (SELECT *, checked_on - (ROW_NUMBER() OVER (PARTITION BY product_id, in_stock))::int AS g FROM stock_checks) x
GROUP BY product_id, in_stock, g;
