-- pass: ROW_NUMBER
MERGE INTO dw_stock t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY store_id, product_id ORDER BY counted_at DESC, load_seq DESC) AS rn
  FROM stock_feed WHERE loaded_at > (SELECT watermark FROM run_params)) r WHERE rn = 1) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- pass: DISTINCT ON in a temporary table
CREATE TEMP TABLE n AS SELECT DISTINCT ON (store_id, product_id) f.* FROM stock_feed f
JOIN run_params ON loaded_at > watermark ORDER BY store_id, product_id, counted_at DESC, load_seq DESC;
MERGE INTO dw_stock t USING n s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- pass: CTE and NOT EXISTS
WITH r AS (SELECT * FROM stock_feed WHERE loaded_at > (SELECT watermark FROM run_params))
MERGE INTO dw_stock t USING (SELECT * FROM r WHERE NOT EXISTS (SELECT 1 FROM r n
  WHERE n.store_id = r.store_id AND n.product_id = r.product_id AND (n.counted_at, n.load_seq) > (r.counted_at, r.load_seq))) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- pass: ordered aggregate
MERGE INTO dw_stock t USING (SELECT store_id, product_id, MAX(counted_at) AS counted_at,
  (array_agg(on_hand ORDER BY counted_at DESC, load_seq DESC))[1] AS on_hand
  FROM (SELECT * FROM stock_feed WHERE loaded_at > (SELECT watermark FROM run_params)) r GROUP BY 1, 2) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- pass: drop stale counts before an unguarded MERGE
MERGE INTO dw_stock t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY store_id, product_id ORDER BY counted_at DESC, load_seq DESC) AS rn
  FROM stock_feed f WHERE NOT EXISTS (SELECT 1 FROM dw_stock d
  WHERE d.store_id = f.store_id AND d.product_id = f.product_id AND d.counted_at >= f.counted_at)
  AND loaded_at > (SELECT watermark FROM run_params)) r WHERE rn = 1) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- fail: reads at the watermark
MERGE INTO dw_stock t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY store_id, product_id ORDER BY counted_at DESC, load_seq DESC) AS rn
  FROM stock_feed WHERE loaded_at >= (SELECT watermark FROM run_params)) r WHERE rn = 1) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- fail: an equal time overwrites
MERGE INTO dw_stock t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY store_id, product_id ORDER BY counted_at DESC, load_seq DESC) AS rn
  FROM stock_feed WHERE loaded_at > (SELECT watermark FROM run_params)) r WHERE rn = 1) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at >= t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- fail: loaded_at breaks the tie
MERGE INTO dw_stock t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY store_id, product_id ORDER BY counted_at DESC, loaded_at DESC, load_seq DESC) AS rn
  FROM stock_feed WHERE loaded_at > (SELECT watermark FROM run_params)) r WHERE rn = 1) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- fail: a failed count keeps the old value
MERGE INTO dw_stock t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY store_id, product_id ORDER BY counted_at DESC, load_seq DESC) AS rn
  FROM stock_feed WHERE loaded_at > (SELECT watermark FROM run_params)) r WHERE rn = 1) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = COALESCE(s.on_hand, t.on_hand), counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- fail: skips an unchanged count
MERGE INTO dw_stock t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY store_id, product_id ORDER BY counted_at DESC, load_seq DESC) AS rn
  FROM stock_feed WHERE loaded_at > (SELECT watermark FROM run_params)) r WHERE rn = 1) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.on_hand IS DISTINCT FROM t.on_hand AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- fail: dedupes before it filters
MERGE INTO dw_stock t USING (SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY store_id, product_id ORDER BY counted_at DESC, load_seq DESC) AS rn
  FROM stock_feed) r WHERE rn = 1 AND loaded_at > (SELECT watermark FROM run_params)) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);

-- fail: an ordered aggregate skips a failed count
MERGE INTO dw_stock t USING (SELECT store_id, product_id, MAX(counted_at) AS counted_at,
  (array_agg(on_hand ORDER BY counted_at DESC, load_seq DESC) FILTER (WHERE on_hand IS NOT NULL))[1] AS on_hand
  FROM (SELECT * FROM stock_feed WHERE loaded_at > (SELECT watermark FROM run_params)) r GROUP BY 1, 2) s
ON s.store_id = t.store_id AND s.product_id = t.product_id
WHEN MATCHED AND s.counted_at > t.counted_at THEN UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);
