-- pass: NULLIF and COALESCE
SELECT product_id, COALESCE(NULLIF(NULLIF(category, ''), 'N/A'), 'unknown') AS category,
  NULLIF(units, -1) AS units, COALESCE(revenue, 0) AS revenue, NULLIF(retired_on, DATE '1900-01-01') AS retired_on,
  ROUND(COALESCE(revenue, 0) / NULLIF(NULLIF(units, -1), 0), 2) AS avg_price FROM product_feed;

-- pass: CASE
SELECT product_id, CASE WHEN category NOT IN ('', 'N/A') THEN category ELSE 'unknown' END AS category,
  CASE WHEN units >= 0 THEN units END AS units, COALESCE(revenue, 0) AS revenue,
  CASE WHEN retired_on > '1900-01-01' THEN retired_on END AS retired_on,
  CASE WHEN units > 0 THEN ROUND(COALESCE(revenue, 0) / units, 2) END AS avg_price FROM product_feed;

-- pass: clean in a CTE
WITH c AS (SELECT product_id, CASE WHEN category IN ('coffee', 'tea', 'mugs') THEN category ELSE 'unknown' END AS category,
  NULLIF(units, -1) AS units, COALESCE(revenue, 0) AS revenue, NULLIF(retired_on, '1900-01-01') AS retired_on FROM product_feed)
SELECT *, ROUND(revenue / NULLIF(units, 0), 2) AS avg_price FROM c;

-- pass: cast to two decimals
WITH c AS (SELECT product_id, CASE WHEN category IN ('coffee', 'tea', 'mugs') THEN category ELSE 'unknown' END AS category,
  NULLIF(units, -1) AS units, COALESCE(revenue, 0) AS revenue, NULLIF(retired_on, '1900-01-01') AS retired_on FROM product_feed)
SELECT *, CAST(revenue / NULLIF(units, 0) AS DECIMAL(12,2)) AS avg_price FROM c;

-- pass: exact rounding in whole cents
WITH c AS (SELECT product_id, CASE WHEN category IN ('coffee', 'tea', 'mugs') THEN category ELSE 'unknown' END AS category,
  NULLIF(units, -1) AS units, COALESCE(revenue, 0) AS revenue, NULLIF(retired_on, '1900-01-01') AS retired_on FROM product_feed)
SELECT *, (((revenue * 200)::bigint + units) / (2 * NULLIF(units, 0))) * 0.01 AS avg_price FROM c;

-- pass: UNION ALL of priced and unpriced
WITH c AS (SELECT product_id, CASE WHEN category IN ('coffee', 'tea', 'mugs') THEN category ELSE 'unknown' END AS category,
  NULLIF(units, -1) AS units, COALESCE(revenue, 0) AS revenue, NULLIF(retired_on, '1900-01-01') AS retired_on FROM product_feed)
SELECT *, ROUND(revenue / units, 2) AS avg_price FROM c WHERE units > 0
UNION ALL SELECT *, NULL FROM c WHERE COALESCE(units, 0) = 0;

-- fail: divides the raw revenue
SELECT product_id, COALESCE(NULLIF(NULLIF(category, ''), 'N/A'), 'unknown') AS category,
  NULLIF(units, -1) AS units, COALESCE(revenue, 0) AS revenue, NULLIF(retired_on, DATE '1900-01-01') AS retired_on,
  ROUND(revenue / NULLIF(NULLIF(units, -1), 0), 2) AS avg_price FROM product_feed;

-- fail: zero units become NULL
SELECT product_id, CASE WHEN category NOT IN ('', 'N/A') THEN category ELSE 'unknown' END AS category,
  CASE WHEN units > 0 THEN units END AS units, COALESCE(revenue, 0) AS revenue,
  CASE WHEN retired_on > '1900-01-01' THEN retired_on END AS retired_on,
  CASE WHEN units > 0 THEN ROUND(COALESCE(revenue, 0) / units, 2) END AS avg_price FROM product_feed;

-- fail: truncates
SELECT product_id, COALESCE(NULLIF(NULLIF(category, ''), 'N/A'), 'unknown') AS category,
  NULLIF(units, -1) AS units, COALESCE(revenue, 0) AS revenue, NULLIF(retired_on, DATE '1900-01-01') AS retired_on,
  TRUNC(COALESCE(revenue, 0) / NULLIF(NULLIF(units, -1), 0), 2) AS avg_price FROM product_feed;

-- fail: the first real date is lost
SELECT product_id, CASE WHEN category NOT IN ('', 'N/A') THEN category ELSE 'unknown' END AS category,
  CASE WHEN units >= 0 THEN units END AS units, COALESCE(revenue, 0) AS revenue,
  CASE WHEN retired_on > '2000-01-01' THEN retired_on END AS retired_on,
  CASE WHEN units > 0 THEN ROUND(COALESCE(revenue, 0) / units, 2) END AS avg_price FROM product_feed;

-- fail: NULL units become 0
SELECT product_id, COALESCE(NULLIF(NULLIF(category, ''), 'N/A'), 'unknown') AS category,
  NULLIF(COALESCE(units, 0), -1) AS units, COALESCE(revenue, 0) AS revenue, NULLIF(retired_on, DATE '1900-01-01') AS retired_on,
  ROUND(COALESCE(revenue, 0) / NULLIF(NULLIF(units, -1), 0), 2) AS avg_price FROM product_feed;

-- fail: one unit has no price
SELECT product_id, CASE WHEN category NOT IN ('', 'N/A') THEN category ELSE 'unknown' END AS category,
  CASE WHEN units >= 0 THEN units END AS units, COALESCE(revenue, 0) AS revenue,
  CASE WHEN retired_on > '1900-01-01' THEN retired_on END AS retired_on,
  CASE WHEN units > 1 THEN ROUND(COALESCE(revenue, 0) / units, 2) END AS avg_price FROM product_feed;
