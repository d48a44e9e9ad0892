-- pass: DISTINCT ON
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT m.*, status AS true_status, amount AS true_amount FROM m
JOIN (SELECT DISTINCT ON (order_id) * FROM order_versions ORDER BY order_id, updated_at DESC, load_seq DESC) t USING (order_id)
WHERE max_status <> status OR max_amount IS DISTINCT FROM amount;

-- pass: windows and a row comparison
SELECT DISTINCT * FROM (SELECT order_id, MAX(status) OVER p AS max_status, MAX(amount) OVER p AS max_amount,
  FIRST_VALUE(status) OVER w AS true_status, FIRST_VALUE(amount) OVER w AS true_amount FROM order_versions
  WINDOW p AS (PARTITION BY order_id), w AS (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC)) x
WHERE (max_status, max_amount) IS DISTINCT FROM (true_status, true_amount);

-- pass: NOT EXISTS and a negative sentinel
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT m.*, status AS true_status, amount AS true_amount FROM m JOIN order_versions v USING (order_id)
WHERE NOT EXISTS (SELECT 1 FROM order_versions x WHERE x.order_id = v.order_id AND (x.updated_at, x.load_seq) > (v.updated_at, v.load_seq))
  AND (max_status <> status OR COALESCE(max_amount, -1) <> COALESCE(amount, -1));

-- pass: EXCEPT
WITH t AS (SELECT DISTINCT ON (order_id) order_id, status AS true_status, amount AS true_amount
  FROM order_versions ORDER BY order_id, updated_at DESC, load_seq DESC)
SELECT * FROM (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1
  EXCEPT SELECT * FROM t) m JOIN t USING (order_id);

-- pass: LATERAL
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT * FROM m, LATERAL (SELECT status AS true_status, amount AS true_amount FROM order_versions v
  WHERE v.order_id = m.order_id ORDER BY updated_at DESC, load_seq DESC LIMIT 1) t
WHERE NOT (max_status = true_status AND max_amount IS NOT DISTINCT FROM true_amount);

-- fail: <> misses NULL
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT m.*, status AS true_status, amount AS true_amount FROM m
JOIN (SELECT DISTINCT ON (order_id) * FROM order_versions ORDER BY order_id, updated_at DESC, load_seq DESC) t USING (order_id)
WHERE max_status <> status OR max_amount <> amount;

-- fail: NULL equals zero
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT m.*, status AS true_status, amount AS true_amount FROM m
JOIN (SELECT DISTINCT ON (order_id) * FROM order_versions ORDER BY order_id, updated_at DESC, load_seq DESC) t USING (order_id)
WHERE max_status <> status OR COALESCE(max_amount, 0) <> COALESCE(amount, 0);

-- fail: NULL differs from NULL
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT m.*, status AS true_status, amount AS true_amount FROM m
JOIN (SELECT DISTINCT ON (order_id) * FROM order_versions ORDER BY order_id, updated_at DESC, load_seq DESC) t USING (order_id)
WHERE max_status <> status OR max_amount <> amount OR amount IS NULL;

-- fail: status alone
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT m.*, status AS true_status, amount AS true_amount FROM m
JOIN (SELECT DISTINCT ON (order_id) * FROM order_versions ORDER BY order_id, updated_at DESC, load_seq DESC) t USING (order_id)
WHERE max_status <> status;

-- fail: amount alone
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT m.*, status AS true_status, amount AS true_amount FROM m
JOIN (SELECT DISTINCT ON (order_id) * FROM order_versions ORDER BY order_id, updated_at DESC, load_seq DESC) t USING (order_id)
WHERE max_amount IS DISTINCT FROM amount;

-- fail: no tie-break
WITH m AS (SELECT order_id, MAX(status) AS max_status, MAX(amount) AS max_amount FROM order_versions GROUP BY 1)
SELECT m.*, status AS true_status, amount AS true_amount FROM m
JOIN (SELECT DISTINCT ON (order_id) * FROM order_versions ORDER BY order_id, updated_at DESC) t USING (order_id)
WHERE max_status <> status OR max_amount IS DISTINCT FROM amount;
