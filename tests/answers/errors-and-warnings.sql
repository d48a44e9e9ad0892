-- pass: CASE
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity > 100 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0;

-- pass: IS FALSE on the errors
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity > 100 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE (order_id IS NULL OR quantity <= 0 OR unit_price < 0) IS FALSE;

-- pass: anti-join
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity > 100 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE line_id NOT IN (SELECT line_id FROM raw_lines
  WHERE order_id IS NULL OR COALESCE(quantity, 0) < 1 OR COALESCE(unit_price, -1) < 0);

-- pass: UNION ALL with priorities
WITH v AS (SELECT * FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0)
SELECT DISTINCT ON (line_id) line_id, quality_flag FROM (
  SELECT line_id, 4 AS p, 'ok' AS quality_flag FROM v
  UNION ALL SELECT line_id, 3, 'no_customer' FROM v WHERE customer_id IS NULL
  UNION ALL SELECT line_id, 2, 'bulk' FROM v WHERE quantity > 100
  UNION ALL SELECT line_id, 1, 'free_item' FROM v WHERE unit_price = 0) u ORDER BY line_id, p;

-- pass: correlated list of rules
SELECT line_id, (SELECT f FROM (VALUES (1, 'free_item'), (2, 'bulk'), (3, 'no_customer'), (4, 'ok')) r(p, f)
  WHERE (ARRAY[unit_price = 0, quantity > 100, customer_id IS NULL, true])[p] ORDER BY p LIMIT 1) AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0;

-- fail: 100 is bulk
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity >= 100 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0;

-- fail: 101 is not bulk
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity > 101 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0;

-- fail: bulk before free
SELECT line_id, CASE WHEN unit_price = 0 AND quantity <= 100 THEN 'free_item' WHEN quantity > 100 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0;

-- fail: no customer before bulk
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity > 100 AND customer_id IS NOT NULL THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0;

-- fail: keeps negative quantities
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity > 100 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity <> 0 AND unit_price >= 0;

-- fail: keeps a NULL quantity
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity > 100 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND COALESCE(quantity, 1) > 0 AND unit_price >= 0;

-- fail: a price of cents counts as free
SELECT line_id, CASE WHEN unit_price::int = 0 THEN 'free_item' WHEN quantity > 100 THEN 'bulk'
  WHEN customer_id IS NULL THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0;

-- fail: customer 0 counts as missing
SELECT line_id, CASE WHEN unit_price = 0 THEN 'free_item' WHEN quantity > 100 THEN 'bulk'
  WHEN COALESCE(customer_id, 0) = 0 THEN 'no_customer' ELSE 'ok' END AS quality_flag
FROM raw_lines WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0;
