-- pass: LEFT JOIN
SELECT d.customer_id, name, country, COALESCE(s.is_deleted, d.is_deleted) AS is_deleted
FROM dw_customers d LEFT JOIN customers_stage s ON s.customer_id = d.customer_id ORDER BY 1;

-- pass: scalar subquery
SELECT customer_id, name, country, COALESCE((SELECT is_deleted FROM customers_stage s WHERE s.customer_id = d.customer_id), is_deleted) AS is_deleted
FROM dw_customers d ORDER BY 1;

-- pass: UNION ALL
SELECT customer_id, name, country, s.is_deleted FROM dw_customers JOIN customers_stage s USING (customer_id)
UNION ALL SELECT * FROM dw_customers WHERE customer_id NOT IN (SELECT customer_id FROM customers_stage) ORDER BY 1;

-- pass: boolean algebra
SELECT customer_id, name, country, is_deleted <> EXISTS (SELECT 1 FROM customers_stage s WHERE s.customer_id = d.customer_id AND s.is_deleted <> d.is_deleted) AS is_deleted
FROM dw_customers d ORDER BY 1;

-- pass: DISTINCT ON
SELECT DISTINCT ON (customer_id) customer_id, name, country, f.is_deleted FROM dw_customers
JOIN (SELECT *, 0 AS p FROM customers_stage UNION ALL SELECT customer_id, is_deleted, 1 FROM dw_customers) f USING (customer_id) ORDER BY customer_id, p;

-- fail: never reopens
SELECT d.customer_id, name, country, d.is_deleted OR COALESCE(s.is_deleted, false) AS is_deleted
FROM dw_customers d LEFT JOIN customers_stage s ON s.customer_id = d.customer_id ORDER BY 1;

-- fail: reopens unstaged customers
SELECT d.customer_id, name, country, COALESCE(s.is_deleted, false) AS is_deleted
FROM dw_customers d LEFT JOIN customers_stage s ON s.customer_id = d.customer_id ORDER BY 1;

-- fail: toggles the flag
SELECT d.customer_id, name, country, d.is_deleted <> (s.customer_id IS NOT NULL) AS is_deleted
FROM dw_customers d LEFT JOIN customers_stage s ON s.customer_id = d.customer_id ORDER BY 1;

-- fail: adds unknown customers
SELECT d.customer_id, name, country, COALESCE(s.is_deleted, d.is_deleted) AS is_deleted
FROM dw_customers d FULL JOIN customers_stage s ON s.customer_id = d.customer_id ORDER BY 1;

-- fail: fills a NULL country
SELECT d.customer_id, name, COALESCE(country, '') AS country, COALESCE(s.is_deleted, d.is_deleted) AS is_deleted
FROM dw_customers d LEFT JOIN customers_stage s ON s.customer_id = d.customer_id ORDER BY 1;

-- fail: orders by name
SELECT d.customer_id, name, country, COALESCE(s.is_deleted, d.is_deleted) AS is_deleted
FROM dw_customers d LEFT JOIN customers_stage s ON s.customer_id = d.customer_id ORDER BY name;

-- fail: cross join loses everyone when nothing is staged
SELECT d.customer_id, name, country, COALESCE(BOOL_OR(s.is_deleted) FILTER (WHERE s.customer_id = d.customer_id), d.is_deleted) AS is_deleted
FROM dw_customers d, customers_stage s GROUP BY d.customer_id, name, country, d.is_deleted ORDER BY 1;
