-- pass: ON CONFLICT
INSERT INTO order_status SELECT DISTINCT ON (order_id) order_id, status, status_at FROM status_events
ORDER BY order_id, status_at DESC, event_seq DESC
ON CONFLICT (order_id) DO UPDATE SET status = excluded.status, status_at = excluded.status_at
WHERE excluded.status_at > order_status.status_at;

-- pass: MERGE
MERGE INTO order_status t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY status_at DESC, event_seq DESC) AS rn
  FROM status_events) r WHERE rn = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.status_at > t.status_at THEN UPDATE SET status = s.status, status_at = s.status_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.status_at);

-- pass: temporary table, UPDATE and INSERT
CREATE TEMP TABLE s AS SELECT DISTINCT ON (order_id) order_id, status, status_at FROM status_events
ORDER BY order_id, status_at DESC, event_seq DESC;
UPDATE order_status t SET status = s.status, status_at = s.status_at FROM s
WHERE s.order_id = t.order_id AND s.status_at > t.status_at;
INSERT INTO order_status SELECT * FROM s WHERE order_id NOT IN (SELECT order_id FROM order_status);

-- pass: DELETE the stale rows, then INSERT
DELETE FROM order_status t WHERE status_at < (SELECT MAX(status_at) FROM status_events e WHERE e.order_id = t.order_id);
INSERT INTO order_status SELECT DISTINCT ON (order_id) order_id, status, status_at FROM status_events
ORDER BY order_id, status_at DESC, event_seq DESC ON CONFLICT DO NOTHING;

-- pass: stored rows compete in a union
INSERT INTO order_status SELECT DISTINCT ON (order_id) order_id, status, status_at
FROM (SELECT *, 1 AS stored, 0 AS seq FROM order_status
      UNION ALL SELECT order_id, status, status_at, 0, event_seq FROM status_events) u
ORDER BY order_id, status_at DESC, stored DESC, seq DESC
ON CONFLICT (order_id) DO UPDATE SET status = excluded.status, status_at = excluded.status_at;

-- fail: an equal time overwrites
INSERT INTO order_status SELECT DISTINCT ON (order_id) order_id, status, status_at FROM status_events
ORDER BY order_id, status_at DESC, event_seq DESC
ON CONFLICT (order_id) DO UPDATE SET status = excluded.status, status_at = excluded.status_at
WHERE excluded.status_at >= order_status.status_at;

-- fail: no tie-break
INSERT INTO order_status SELECT DISTINCT ON (order_id) order_id, status, status_at FROM status_events
ORDER BY order_id, status_at DESC
ON CONFLICT (order_id) DO UPDATE SET status = excluded.status, status_at = excluded.status_at
WHERE excluded.status_at > order_status.status_at;

-- fail: skips a repeated status
MERGE INTO order_status t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY status_at DESC, event_seq DESC) AS rn
  FROM status_events) r WHERE rn = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.status <> t.status AND s.status_at > t.status_at THEN UPDATE SET status = s.status, status_at = s.status_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.status_at);

-- fail: cancelled is final
MERGE INTO order_status t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY status_at DESC, event_seq DESC) AS rn
  FROM status_events) r WHERE rn = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND t.status <> 'cancelled' AND s.status_at > t.status_at THEN UPDATE SET status = s.status, status_at = s.status_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.status_at);

-- fail: compares days
MERGE INTO order_status t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY status_at DESC, event_seq DESC) AS rn
  FROM status_events) r WHERE rn = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.status_at::date > t.status_at::date THEN UPDATE SET status = s.status, status_at = s.status_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.status_at);

-- fail: status breaks the tie
INSERT INTO order_status SELECT DISTINCT ON (order_id) order_id, status, status_at FROM status_events
ORDER BY order_id, status_at DESC, status
ON CONFLICT (order_id) DO UPDATE SET status = excluded.status, status_at = excluded.status_at
WHERE excluded.status_at > order_status.status_at;

-- fail: one watermark for all orders
INSERT INTO order_status SELECT DISTINCT ON (order_id) order_id, status, status_at FROM status_events
WHERE status_at > (SELECT COALESCE(MAX(status_at), '-infinity') FROM order_status)
   OR order_id NOT IN (SELECT order_id FROM order_status)
ORDER BY order_id, status_at DESC, event_seq DESC
ON CONFLICT (order_id) DO UPDATE SET status = excluded.status, status_at = excluded.status_at
WHERE excluded.status_at > order_status.status_at;
