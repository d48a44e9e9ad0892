-- pass: EXCEPT both ways
SELECT order_id, 'doubled' AS problem FROM deduped_orders GROUP BY 1 HAVING COUNT(*) > 1
UNION ALL (SELECT order_id, 'dropped' FROM order_versions EXCEPT SELECT order_id, 'dropped' FROM deduped_orders)
UNION ALL (SELECT order_id, 'invented' FROM deduped_orders EXCEPT SELECT order_id, 'invented' FROM order_versions);

-- pass: NOT IN
SELECT order_id, 'doubled' AS problem FROM deduped_orders GROUP BY 1 HAVING COUNT(*) > 1
UNION SELECT order_id, 'dropped' FROM order_versions WHERE order_id NOT IN (SELECT order_id FROM deduped_orders)
UNION SELECT order_id, 'invented' FROM deduped_orders WHERE order_id NOT IN (SELECT order_id FROM order_versions);

-- pass: counts and lateral VALUES
WITH c AS (SELECT order_id, SUM(v) AS v, SUM(d) AS d FROM (SELECT order_id, 1 AS v, 0 AS d FROM order_versions
  UNION ALL SELECT order_id, 0, 1 FROM deduped_orders) u GROUP BY 1)
SELECT order_id, problem FROM c, LATERAL (VALUES ('doubled', d > 1), ('dropped', d = 0), ('invented', v = 0)) p(problem, hit) WHERE hit;

-- pass: FULL JOIN and a window
SELECT order_id, CASE WHEN d.status IS NULL THEN 'dropped' ELSE 'invented' END AS problem
FROM order_versions v FULL JOIN deduped_orders d USING (order_id) WHERE v.status IS NULL OR d.status IS NULL
UNION SELECT order_id, 'doubled' FROM (SELECT order_id, ROW_NUMBER() OVER (PARTITION BY order_id) AS n FROM deduped_orders) r WHERE n = 2;

-- pass: EXCEPT ALL and NOT EXISTS
SELECT order_id, 'doubled' AS problem FROM (SELECT order_id FROM deduped_orders EXCEPT ALL SELECT DISTINCT order_id FROM deduped_orders) x
UNION SELECT order_id, 'dropped' FROM order_versions v WHERE NOT EXISTS (SELECT 1 FROM deduped_orders d WHERE d.order_id = v.order_id)
UNION SELECT order_id, 'invented' FROM deduped_orders d WHERE NOT EXISTS (SELECT 1 FROM order_versions v WHERE d.order_id = v.order_id);

-- fail: one problem per order
WITH c AS (SELECT order_id, SUM(v) AS v, SUM(d) AS d FROM (SELECT order_id, 1 AS v, 0 AS d FROM order_versions
  UNION ALL SELECT order_id, 0, 1 FROM deduped_orders) u GROUP BY 1)
SELECT order_id, CASE WHEN d > 1 THEN 'doubled' WHEN d = 0 THEN 'dropped' ELSE 'invented' END AS problem FROM c WHERE d <> 1 OR v = 0;

-- fail: problems repeat
SELECT order_id, 'doubled' AS problem FROM deduped_orders GROUP BY 1 HAVING COUNT(*) > 1
UNION ALL SELECT order_id, 'dropped' FROM order_versions WHERE order_id NOT IN (SELECT order_id FROM deduped_orders)
UNION ALL SELECT order_id, 'invented' FROM deduped_orders WHERE order_id NOT IN (SELECT order_id FROM order_versions);

-- fail: identical copies are missed
SELECT order_id, 'doubled' AS problem FROM deduped_orders GROUP BY 1 HAVING COUNT(DISTINCT status) > 1
UNION ALL (SELECT order_id, 'dropped' FROM order_versions EXCEPT SELECT order_id, 'dropped' FROM deduped_orders)
UNION ALL (SELECT order_id, 'invented' FROM deduped_orders EXCEPT SELECT order_id, 'invented' FROM order_versions);

-- fail: three copies are missed
SELECT order_id, 'doubled' AS problem FROM deduped_orders GROUP BY 1 HAVING COUNT(*) = 2
UNION ALL (SELECT order_id, 'dropped' FROM order_versions EXCEPT SELECT order_id, 'dropped' FROM deduped_orders)
UNION ALL (SELECT order_id, 'invented' FROM deduped_orders EXCEPT SELECT order_id, 'invented' FROM order_versions);

-- fail: compares the status too
SELECT order_id, 'doubled' AS problem FROM deduped_orders GROUP BY 1 HAVING COUNT(*) > 1
UNION SELECT order_id, 'dropped' FROM order_versions WHERE order_id NOT IN (SELECT order_id FROM deduped_orders)
UNION SELECT order_id, 'invented' FROM deduped_orders WHERE (order_id, status) NOT IN (SELECT order_id, status FROM order_versions);
