-- pass: current flag
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN c.country IS DISTINCT FROM d.country THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.is_current ORDER BY 1;

-- pass: open end date
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN c.country IS DISTINCT FROM d.country THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.valid_to = '9999-12-31' ORDER BY 1;

-- pass: DISTINCT ON the latest start
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN c.country IS DISTINCT FROM d.country THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN (SELECT DISTINCT ON (customer_id) * FROM dim_customer ORDER BY customer_id, valid_from DESC) d ON d.customer_id = c.customer_id ORDER BY 1;

-- pass: EXISTS
SELECT customer_id, CASE WHEN customer_id NOT IN (SELECT customer_id FROM dim_customer) THEN 'new'
  WHEN EXISTS (SELECT 1 FROM dim_customer d WHERE d.customer_id = c.customer_id AND is_current
    AND (d.country = c.country OR d.country IS NULL AND c.country IS NULL)) THEN 'none' ELSE 'change' END AS scd_action FROM customer_changes c ORDER BY 1;

-- pass: set operations
WITH n AS (SELECT customer_id FROM customer_changes EXCEPT SELECT customer_id FROM dim_customer),
s AS (SELECT customer_id, country FROM customer_changes INTERSECT SELECT customer_id, country FROM dim_customer WHERE is_current)
SELECT customer_id, 'new' AS scd_action FROM n UNION ALL SELECT customer_id, 'none' FROM s UNION ALL
SELECT customer_id, 'change' FROM customer_changes WHERE customer_id NOT IN (SELECT customer_id FROM n UNION SELECT customer_id FROM s) ORDER BY 1;

-- pass: as-of join, half open
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN c.country IS DISTINCT FROM d.country THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND c.changed_on >= d.valid_from AND c.changed_on < d.valid_to ORDER BY 1;

-- fail: plain inequality
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN c.country <> d.country THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.is_current ORDER BY 1;

-- fail: NULL to NULL is a change
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN (c.country = d.country) IS NOT TRUE THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.is_current ORDER BY 1;

-- fail: misses a move to NULL
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN c.country IS NOT NULL AND c.country IS DISTINCT FROM d.country THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.is_current ORDER BY 1;

-- fail: highest key taken as current
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN c.country IS DISTINCT FROM d.country THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.customer_key = (SELECT MAX(customer_key) FROM dim_customer m WHERE m.customer_id = c.customer_id) ORDER BY 1;

-- fail: tracks the name
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN c.country IS DISTINCT FROM d.country OR c.name <> d.name THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.is_current ORDER BY 1;

-- fail: NULL and empty text are alike
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN COALESCE(c.country, '') <> COALESCE(d.country, '') THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.is_current ORDER BY 1;

-- fail: a move back is no change
SELECT c.customer_id, CASE WHEN d.customer_id IS NULL THEN 'new' WHEN NOT EXISTS (SELECT 1 FROM dim_customer h WHERE h.customer_id = c.customer_id AND h.country IS NOT DISTINCT FROM c.country) THEN 'change' ELSE 'none' END AS scd_action
FROM customer_changes c LEFT JOIN dim_customer d ON d.customer_id = c.customer_id AND d.is_current ORDER BY 1;
