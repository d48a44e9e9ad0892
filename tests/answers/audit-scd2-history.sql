-- pass: LEAD
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY valid_from) AS n FROM dim_customer) x WHERE valid_to <> n;

-- pass: correlated subquery
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, (SELECT min(valid_from) FROM dim_customer b WHERE b.customer_id = a.customer_id AND b.valid_from > a.valid_from) AS n FROM dim_customer a) x WHERE valid_to <> n;

-- pass: DISTINCT ON the nearest later version
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT DISTINCT ON (a.customer_key) a.*, b.valid_from AS n FROM dim_customer a
  JOIN dim_customer b ON a.customer_id = b.customer_id AND a.valid_from < b.valid_from ORDER BY a.customer_key, b.valid_from) x WHERE valid_to <> n;

-- pass: LAG and a lateral list of checks
SELECT customer_id, problem FROM (
  SELECT customer_id, sum(is_current::int) AS c, bool_or(p < valid_from) AS g, bool_or(p > valid_from) AS o
  FROM (SELECT *, lag(valid_to) OVER (PARTITION BY customer_id ORDER BY valid_from) AS p FROM dim_customer) x GROUP BY 1
) y, LATERAL (VALUES ('no_current', c = 0), ('many_current', c > 1), ('gap', g), ('overlap', o)) v(problem, hit) WHERE hit;

-- pass: set operations and NOT EXISTS
(SELECT customer_id, 'no_current' AS problem FROM dim_customer EXCEPT SELECT customer_id, 'no_current' FROM dim_customer WHERE is_current)
UNION SELECT customer_id, 'many_current' FROM dim_customer a JOIN dim_customer b USING (customer_id)
WHERE a.is_current AND b.is_current AND a.customer_key < b.customer_key
UNION SELECT a.customer_id, CASE WHEN a.valid_to < b.valid_from THEN 'gap' ELSE 'overlap' END
FROM dim_customer a JOIN dim_customer b ON a.customer_id = b.customer_id AND a.valid_from < b.valid_from AND a.valid_to <> b.valid_from
WHERE NOT EXISTS (SELECT 1 FROM dim_customer c WHERE c.customer_id = a.customer_id AND c.valid_from > a.valid_from AND c.valid_from < b.valid_from);

-- fail: repeats a problem
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY valid_from) AS n FROM dim_customer) x WHERE valid_to <> n;

-- fail: orders by key
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY customer_key) AS n FROM dim_customer) x WHERE valid_to <> n;

-- fail: orders by end date
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY valid_to, valid_from) AS n FROM dim_customer) x WHERE valid_to <> n;

-- fail: exactly two current versions
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) = 2
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY valid_from) AS n FROM dim_customer) x WHERE valid_to <> n;

-- fail: judges no_current by date
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(valid_to = '9999-12-31')
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY valid_from) AS n FROM dim_customer) x WHERE valid_to <> n;

-- fail: reports a gap or an overlap, never both
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT ON (customer_id) customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY valid_from) AS n FROM dim_customer) x WHERE valid_to <> n;

-- fail: misses an overlap of one day
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer_id ORDER BY valid_from) AS n FROM dim_customer) x WHERE valid_to < n OR valid_to > n + 1;

-- fail: compares with the furthest end so far
SELECT customer_id, 'no_current' AS problem FROM dim_customer GROUP BY 1 HAVING NOT bool_or(is_current)
UNION ALL SELECT customer_id, 'many_current' FROM dim_customer WHERE is_current GROUP BY 1 HAVING count(*) > 1
UNION ALL SELECT DISTINCT customer_id, CASE WHEN valid_to < n THEN 'gap' ELSE 'overlap' END
FROM (SELECT customer_id, valid_from AS n, max(valid_to) OVER (PARTITION BY customer_id ORDER BY valid_from
  ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS valid_to FROM dim_customer) x WHERE valid_to <> n;
