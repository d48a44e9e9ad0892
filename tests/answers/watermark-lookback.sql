-- pass: COALESCE
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= COALESCE((SELECT MAX(watermark_at) FROM load_log WHERE status = 'success') - INTERVAL '1 day', updated_at)
ORDER BY updated_at, order_id;

-- pass: NOT EXISTS
SELECT order_id, updated_at FROM src_orders o
WHERE NOT EXISTS (SELECT 1 FROM load_log l WHERE l.status = 'success' AND l.watermark_at > o.updated_at + INTERVAL '24 hours')
ORDER BY updated_at, order_id;

-- pass: ALL
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= ALL (SELECT watermark_at - INTERVAL '1 day' FROM load_log WHERE status = 'success')
ORDER BY updated_at, order_id;

-- pass: minus infinity
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= COALESCE((SELECT MAX(watermark_at) FROM load_log WHERE status = 'success') - INTERVAL '1 day', '-infinity')
ORDER BY updated_at, order_id;

-- pass: EXCEPT
SELECT order_id, updated_at FROM src_orders EXCEPT
SELECT order_id, updated_at FROM src_orders, load_log l WHERE l.status = 'success' AND updated_at < watermark_at - INTERVAL '1 day' ORDER BY 2, 1;

-- pass: epoch difference
SELECT order_id, updated_at FROM src_orders o
WHERE (EXTRACT(EPOCH FROM (SELECT MAX(watermark_at) FROM load_log WHERE status = 'success') - updated_at) > 86400) IS NOT TRUE
ORDER BY updated_at, order_id;

-- fail: strict boundary
SELECT order_id, updated_at FROM src_orders o
WHERE (updated_at > (SELECT MAX(watermark_at) FROM load_log WHERE status = 'success') - INTERVAL '1 day') IS NOT FALSE
ORDER BY updated_at, order_id;

-- fail: no first run
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= (SELECT MAX(watermark_at) FROM load_log WHERE status = 'success') - INTERVAL '1 day'
ORDER BY updated_at, order_id;

-- fail: takes the last run
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= COALESCE((SELECT watermark_at FROM load_log WHERE status = 'success' ORDER BY run_id DESC LIMIT 1) - INTERVAL '1 day', updated_at)
ORDER BY updated_at, order_id;

-- fail: handles an empty log but not an all-failed one
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= (SELECT MAX(watermark_at) FROM load_log WHERE status = 'success') - INTERVAL '1 day' OR NOT EXISTS (SELECT 1 FROM load_log)
ORDER BY updated_at, order_id;

-- fail: starts at midnight
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= COALESCE((SELECT MAX(watermark_at) FROM load_log WHERE status = 'success')::date - INTERVAL '1 day', updated_at)
ORDER BY updated_at, order_id;

-- fail: no tie-break in the order
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= COALESCE((SELECT MAX(watermark_at) FROM load_log WHERE status = 'success') - INTERVAL '1 day', updated_at)
ORDER BY updated_at;

-- fail: stops at the last logged run
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= COALESCE((SELECT MAX(watermark_at) FROM load_log WHERE status = 'success') - INTERVAL '1 day', updated_at)
  AND updated_at <= COALESCE((SELECT MAX(watermark_at) FROM load_log), updated_at)
ORDER BY updated_at, order_id;

-- fail: counts hour boundaries
SELECT order_id, updated_at FROM src_orders o
WHERE updated_at >= COALESCE(date_trunc('hour', (SELECT MAX(watermark_at) FROM load_log WHERE status = 'success')) - INTERVAL '1 day', updated_at)
ORDER BY updated_at, order_id;
