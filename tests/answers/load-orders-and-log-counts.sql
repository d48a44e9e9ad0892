-- pass: log, then load
BEGIN;
INSERT INTO load_runs SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id
ON CONFLICT DO NOTHING;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
COMMIT;

-- pass: two MERGEs
BEGIN;
MERGE INTO load_runs l USING (SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id) q ON q.run_id = l.run_id
WHEN NOT MATCHED THEN INSERT VALUES (q.run_id, n, r, i, u);
MERGE INTO dw_orders t USING (SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC) s ON s.order_id = t.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET amount = s.amount, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.amount, s.updated_at);
COMMIT;

-- pass: compare with a snapshot
CREATE TEMP TABLE prior AS SELECT * FROM dw_orders;
BEGIN;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
INSERT INTO load_runs SELECT run_id, (SELECT count(*) FROM orders_stage), (SELECT count(*) FROM orders_stage WHERE order_id IS NULL),
  (SELECT count(*) FROM dw_orders) - (SELECT count(*) FROM prior),
  (SELECT count(*) FROM (SELECT * FROM prior EXCEPT SELECT * FROM dw_orders) x)
FROM run_params WHERE run_id NOT IN (SELECT run_id FROM load_runs);
COMMIT;

-- pass: delete and insert
BEGIN;
INSERT INTO load_runs SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id
ON CONFLICT DO NOTHING;
DELETE FROM dw_orders t WHERE EXISTS (SELECT 1 FROM orders_stage s WHERE s.order_id = t.order_id AND s.updated_at > t.updated_at);
INSERT INTO dw_orders SELECT * FROM (SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC) w
WHERE NOT EXISTS (SELECT 1 FROM dw_orders t WHERE t.order_id = w.order_id);
COMMIT;

-- pass: a retry does nothing at all
BEGIN;
CREATE TEMP TABLE q AS SELECT * FROM (SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id) x
WHERE run_id NOT IN (SELECT run_id FROM load_runs);
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL AND EXISTS (SELECT 1 FROM q) ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
INSERT INTO load_runs SELECT * FROM q;
COMMIT;

-- fail: no transaction
INSERT INTO load_runs SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id
ON CONFLICT DO NOTHING;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;

-- fail: counts after the load
BEGIN;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
INSERT INTO load_runs SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id
ON CONFLICT DO NOTHING;
COMMIT;

-- fail: a retry overwrites the counts
BEGIN;
INSERT INTO load_runs SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id
ON CONFLICT (run_id) DO UPDATE SET inserted = excluded.inserted, updated = excluded.updated;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
COMMIT;

-- fail: no log row for an empty stage
BEGIN;
INSERT INTO load_runs SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id HAVING count(*) > 0
ON CONFLICT DO NOTHING;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
COMMIT;

-- fail: counts updated rows, not orders
BEGIN;
INSERT INTO load_runs SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(*) FILTER (WHERE s.updated_at > t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id
ON CONFLICT DO NOTHING;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
COMMIT;

-- fail: an equally old row counts as updated
BEGIN;
INSERT INTO load_runs SELECT (SELECT run_id FROM run_params) AS run_id, count(*) AS n, count(*) - count(s.order_id) AS r,
  count(DISTINCT s.order_id) FILTER (WHERE t.order_id IS NULL) AS i, count(DISTINCT s.order_id) FILTER (WHERE s.updated_at >= t.updated_at) AS u
FROM orders_stage s LEFT JOIN dw_orders t ON t.order_id = s.order_id
ON CONFLICT DO NOTHING;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
COMMIT;

-- fail: counts only changed amounts
CREATE TEMP TABLE prior AS SELECT * FROM dw_orders;
BEGIN;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
INSERT INTO load_runs SELECT run_id, (SELECT count(*) FROM orders_stage), (SELECT count(*) FROM orders_stage WHERE order_id IS NULL),
  (SELECT count(*) FROM dw_orders) - (SELECT count(*) FROM prior),
  (SELECT count(*) FROM (SELECT order_id, amount FROM prior EXCEPT SELECT order_id, amount FROM dw_orders) x)
FROM run_params WHERE run_id NOT IN (SELECT run_id FROM load_runs);
COMMIT;

-- fail: takes run ids to rise
CREATE TEMP TABLE prior AS SELECT * FROM dw_orders;
BEGIN;
INSERT INTO dw_orders SELECT DISTINCT ON (order_id) order_id, amount, updated_at FROM orders_stage
WHERE order_id IS NOT NULL ORDER BY order_id, updated_at DESC, load_seq DESC
ON CONFLICT (order_id) DO UPDATE SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > dw_orders.updated_at;
INSERT INTO load_runs SELECT run_id, (SELECT count(*) FROM orders_stage), (SELECT count(*) FROM orders_stage WHERE order_id IS NULL),
  (SELECT count(*) FROM dw_orders) - (SELECT count(*) FROM prior),
  (SELECT count(*) FROM (SELECT * FROM prior EXCEPT SELECT * FROM dw_orders) x)
FROM run_params WHERE run_id > ALL (SELECT run_id FROM load_runs);
COMMIT;
