-- pass: CASE and ON CONFLICT
BEGIN;
INSERT INTO order_fact SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM shop_orders))
WHERE NOT (SELECT is_backfill FROM run_params);
COMMIT;

-- pass: MERGE
BEGIN;
MERGE INTO order_fact f USING (SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END) s ON s.order_id = f.order_id
WHEN MATCHED THEN UPDATE SET user_id = s.user_id, order_date = s.order_date,
  amount = s.amount, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.user_id, s.order_date, s.amount, s.updated_at);
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM shop_orders))
WHERE NOT (SELECT is_backfill FROM run_params);
COMMIT;

-- pass: temporary table, watermark first
CREATE TEMP TABLE s AS SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END;
BEGIN;
UPDATE fact_watermark SET loaded_through = COALESCE((SELECT MAX(updated_at) FROM s), loaded_through)
FROM run_params WHERE NOT is_backfill;
DELETE FROM order_fact WHERE order_id IN (SELECT order_id FROM s);
INSERT INTO order_fact SELECT * FROM s;
COMMIT;

-- pass: one statement for each mode
BEGIN;
INSERT INTO order_fact SELECT o.* FROM shop_orders o
JOIN run_params ON is_backfill AND order_date >= from_date AND order_date < to_date + 1
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
INSERT INTO order_fact SELECT o.* FROM shop_orders o
JOIN fact_watermark ON updated_at >= loaded_through WHERE EXISTS (SELECT 1 FROM run_params WHERE NOT is_backfill)
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM shop_orders))
WHERE NOT (SELECT is_backfill FROM run_params);
COMMIT;

-- pass: EXCEPT, and an upsert of the watermark
BEGIN;
INSERT INTO order_fact SELECT * FROM (SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END
EXCEPT SELECT * FROM order_fact) d ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
INSERT INTO fact_watermark SELECT 1, MAX(updated_at) FROM shop_orders, run_params WHERE NOT is_backfill HAVING COUNT(*) > 0
ON CONFLICT (id) DO UPDATE SET loaded_through = GREATEST(fact_watermark.loaded_through, excluded.loaded_through);
COMMIT;

-- fail: no transaction
INSERT INTO order_fact SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM shop_orders))
WHERE NOT (SELECT is_backfill FROM run_params);

-- fail: strictly after the watermark
BEGIN;
INSERT INTO order_fact SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at > loaded_through END
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM shop_orders))
WHERE NOT (SELECT is_backfill FROM run_params);
COMMIT;

-- fail: the watermark can go back
BEGIN;
INSERT INTO order_fact SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
UPDATE fact_watermark SET loaded_through = COALESCE((SELECT MAX(updated_at) FROM shop_orders), loaded_through)
WHERE NOT (SELECT is_backfill FROM run_params);
COMMIT;

-- fail: watermark taken from the fact
BEGIN;
INSERT INTO order_fact SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM order_fact))
WHERE NOT (SELECT is_backfill FROM run_params);
COMMIT;

-- fail: watermark moves before the read
BEGIN;
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM shop_orders))
WHERE NOT (SELECT is_backfill FROM run_params);
INSERT INTO order_fact SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
COMMIT;

-- fail: backfill skips same-time rows
BEGIN;
MERGE INTO order_fact f USING (SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END) s ON s.order_id = f.order_id
WHEN MATCHED AND (s.updated_at > f.updated_at OR s.amount <> f.amount) THEN UPDATE SET user_id = s.user_id, order_date = s.order_date,
  amount = s.amount, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.user_id, s.order_date, s.amount, s.updated_at);
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM shop_orders))
WHERE NOT (SELECT is_backfill FROM run_params);
COMMIT;

-- fail: backfill clears its range
BEGIN;
DELETE FROM order_fact USING run_params WHERE is_backfill AND order_date BETWEEN from_date AND to_date;
INSERT INTO order_fact SELECT o.* FROM shop_orders o, run_params, fact_watermark
WHERE CASE WHEN is_backfill THEN order_date BETWEEN from_date AND to_date ELSE updated_at >= loaded_through END
ON CONFLICT (order_id) DO UPDATE SET user_id = excluded.user_id, order_date = excluded.order_date,
  amount = excluded.amount, updated_at = excluded.updated_at;
UPDATE fact_watermark SET loaded_through = GREATEST(loaded_through, (SELECT MAX(updated_at) FROM shop_orders))
WHERE NOT (SELECT is_backfill FROM run_params);
COMMIT;
