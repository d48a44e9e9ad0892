-- pass: DISTINCT ON
SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue FROM shop_orders LEFT JOIN (
  SELECT DISTINCT ON (user_id) user_id, city FROM profile_feed
  ORDER BY user_id, updated_at DESC NULLS LAST, ingested_at DESC) p USING (user_id) GROUP BY city;

-- pass: correlated subquery
SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue FROM (
  SELECT amount, (SELECT city FROM profile_feed p WHERE p.user_id = o.user_id
    ORDER BY p.updated_at DESC NULLS LAST, p.ingested_at DESC LIMIT 1) AS city FROM shop_orders o) x GROUP BY city;

-- pass: join, then one row per order
SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue FROM (
  SELECT city, amount, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY p.updated_at DESC NULLS LAST, p.ingested_at DESC) AS rn
  FROM shop_orders o LEFT JOIN profile_feed p USING (user_id)) x WHERE rn = 1 GROUP BY city;

-- pass: totals per user, then LATERAL
SELECT city, SUM(n) AS orders, SUM(s) AS revenue
FROM (SELECT user_id, COUNT(*) n, SUM(amount) s FROM shop_orders GROUP BY 1) o
LEFT JOIN LATERAL (SELECT city FROM profile_feed p WHERE p.user_id = o.user_id
  ORDER BY p.updated_at DESC NULLS LAST, p.ingested_at DESC LIMIT 1) c ON true GROUP BY city;

-- pass: NOT EXISTS
WITH f AS (SELECT *, COALESCE(updated_at, '-infinity') AS u FROM profile_feed),
c AS (SELECT * FROM f WHERE NOT EXISTS (SELECT 1 FROM f g WHERE g.user_id = f.user_id
  AND (g.u > f.u OR g.u = f.u AND g.ingested_at > f.ingested_at)))
SELECT city, COUNT(order_id) AS orders, SUM(amount) AS revenue
FROM c RIGHT JOIN shop_orders USING (user_id) GROUP BY city;

-- fail: inner join
SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue FROM shop_orders JOIN (
  SELECT DISTINCT ON (user_id) user_id, city FROM profile_feed
  ORDER BY user_id, updated_at DESC NULLS LAST, ingested_at DESC) p USING (user_id) GROUP BY city;

-- fail: full join keeps cities with no order
WITH f AS (SELECT *, COALESCE(updated_at, '-infinity') AS u FROM profile_feed),
c AS (SELECT * FROM f WHERE NOT EXISTS (SELECT 1 FROM f g WHERE g.user_id = f.user_id
  AND (g.u > f.u OR g.u = f.u AND g.ingested_at > f.ingested_at)))
SELECT city, COUNT(order_id) AS orders, SUM(amount) AS revenue
FROM c FULL JOIN shop_orders USING (user_id) GROUP BY city;

-- fail: no tie-break
SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue FROM shop_orders LEFT JOIN (
  SELECT DISTINCT ON (user_id) user_id, city FROM profile_feed
  ORDER BY user_id, updated_at DESC NULLS LAST) p USING (user_id) GROUP BY city;

-- fail: NULL times first
SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue FROM (
  SELECT amount, (SELECT city FROM profile_feed p WHERE p.user_id = o.user_id
    ORDER BY p.updated_at DESC NULLS FIRST, p.ingested_at DESC LIMIT 1) AS city FROM shop_orders o) x GROUP BY city;

-- fail: SUM DISTINCT
SELECT city, COUNT(*) AS orders, SUM(DISTINCT amount) AS revenue FROM shop_orders LEFT JOIN (
  SELECT DISTINCT ON (user_id) user_id, city FROM profile_feed
  ORDER BY user_id, updated_at DESC NULLS LAST, ingested_at DESC) p USING (user_id) GROUP BY city;

-- fail: merges look-alike orders
SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue FROM (
  SELECT city, amount, ROW_NUMBER() OVER (PARTITION BY user_id, order_date, amount ORDER BY p.updated_at DESC NULLS LAST, p.ingested_at DESC) AS rn
  FROM shop_orders o LEFT JOIN profile_feed p USING (user_id)) x WHERE rn = 1 GROUP BY city;

-- fail: leaves out free orders
SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue FROM shop_orders LEFT JOIN (
  SELECT DISTINCT ON (user_id) user_id, city FROM profile_feed
  ORDER BY user_id, updated_at DESC NULLS LAST, ingested_at DESC) p USING (user_id) WHERE amount > 0 GROUP BY city;
