-- pass: ON CONFLICT
INSERT INTO order_fact SELECT * FROM shop_orders
WHERE updated_at >= (SELECT COALESCE(MAX(updated_at), '-infinity') FROM order_fact)
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;

-- pass: MERGE with ALL
MERGE INTO order_fact f USING (SELECT * FROM shop_orders
  WHERE updated_at >= ALL (SELECT updated_at FROM order_fact)) s ON s.order_id = f.order_id
WHEN MATCHED THEN UPDATE SET user_id = s.user_id, order_date = s.order_date,
  amount = s.amount, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.user_id, s.order_date, s.amount, s.updated_at);

-- pass: NOT EXISTS
INSERT INTO order_fact SELECT * FROM shop_orders s
WHERE NOT EXISTS (SELECT 1 FROM order_fact f WHERE f.updated_at > s.updated_at)
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;

-- pass: temporary table, DELETE and INSERT
CREATE TEMP TABLE s AS SELECT * FROM shop_orders
WHERE updated_at >= (SELECT COALESCE(MAX(updated_at), '-infinity') FROM order_fact);
DELETE FROM order_fact WHERE order_id IN (SELECT order_id FROM s);
INSERT INTO order_fact SELECT * FROM s;

-- pass: saved watermark, UPDATE and INSERT
CREATE TEMP TABLE w AS SELECT MAX(updated_at) m FROM order_fact;
UPDATE order_fact f SET user_id = s.user_id, order_date = s.order_date,
  amount = s.amount, updated_at = s.updated_at
FROM shop_orders s, w WHERE s.order_id = f.order_id AND s.updated_at >= m;
INSERT INTO order_fact SELECT s.* FROM shop_orders s, w WHERE m IS NULL OR updated_at >= m ON CONFLICT DO NOTHING;

-- fail: empty fact loads nothing
INSERT INTO order_fact SELECT * FROM shop_orders
WHERE updated_at >= (SELECT MAX(updated_at) FROM order_fact)
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;

-- fail: skips an edit in the same second
MERGE INTO order_fact f USING (SELECT * FROM shop_orders
  WHERE updated_at >= ALL (SELECT updated_at FROM order_fact)) s ON s.order_id = f.order_id
WHEN MATCHED AND s.updated_at > f.updated_at THEN UPDATE SET user_id = s.user_id, order_date = s.order_date,
  amount = s.amount, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.user_id, s.order_date, s.amount, s.updated_at);

-- fail: forgets user_id
INSERT INTO order_fact SELECT * FROM shop_orders
WHERE updated_at >= (SELECT COALESCE(MAX(updated_at), '-infinity') FROM order_fact)
ON CONFLICT (order_id) DO UPDATE SET order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;

-- fail: forgets order_date
INSERT INTO order_fact SELECT * FROM shop_orders
WHERE updated_at >= (SELECT COALESCE(MAX(updated_at), '-infinity') FROM order_fact)
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id,
  amount = excluded.amount, updated_at = excluded.updated_at;

-- fail: reads from the start of the day
INSERT INTO order_fact SELECT * FROM shop_orders
WHERE updated_at >= (SELECT COALESCE(MAX(updated_at)::date, '-infinity') FROM order_fact)
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;

-- fail: the UPDATE moves the watermark
UPDATE order_fact f SET user_id = s.user_id, order_date = s.order_date,
  amount = s.amount, updated_at = s.updated_at
FROM (SELECT * FROM shop_orders
WHERE updated_at >= (SELECT COALESCE(MAX(updated_at), '-infinity') FROM order_fact)) s WHERE s.order_id = f.order_id;
INSERT INTO order_fact SELECT * FROM shop_orders
WHERE updated_at >= (SELECT COALESCE(MAX(updated_at), '-infinity') FROM order_fact) ON CONFLICT DO NOTHING;

-- fail: watermark ignores orders that the shop lost
INSERT INTO order_fact SELECT * FROM shop_orders s
WHERE NOT EXISTS (SELECT 1 FROM order_fact f WHERE f.updated_at > s.updated_at
  AND f.order_id IN (SELECT order_id FROM shop_orders))
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
