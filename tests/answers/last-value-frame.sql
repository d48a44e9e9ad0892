-- pass: full frame
SELECT load_seq, order_id, FIRST_VALUE(status) OVER w AS first_status, LAST_VALUE(status) OVER w AS final_status
FROM order_versions WINDOW w AS (PARTITION BY order_id ORDER BY updated_at, load_seq ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);

-- pass: FIRST_VALUE both ways
SELECT load_seq, order_id, FIRST_VALUE(status) OVER (PARTITION BY order_id ORDER BY updated_at, load_seq) AS first_status,
  FIRST_VALUE(status) OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS final_status FROM order_versions;

-- pass: correlated LIMIT 1
SELECT load_seq, order_id,
  (SELECT status FROM order_versions x WHERE x.order_id = v.order_id ORDER BY updated_at, load_seq LIMIT 1) AS first_status,
  (SELECT status FROM order_versions x WHERE x.order_id = v.order_id ORDER BY updated_at DESC, load_seq DESC LIMIT 1) AS final_status
FROM order_versions v;

-- pass: DISTINCT ON
SELECT load_seq, order_id, first_status, final_status FROM order_versions
JOIN (SELECT DISTINCT ON (order_id) order_id, status AS first_status FROM order_versions ORDER BY order_id, updated_at, load_seq) f USING (order_id)
JOIN (SELECT DISTINCT ON (order_id) order_id, status AS final_status FROM order_versions ORDER BY order_id, updated_at DESC, load_seq DESC) l USING (order_id);

-- pass: ordered array
SELECT load_seq, order_id, s[1] AS first_status, s[n] AS final_status FROM order_versions
JOIN (SELECT order_id, array_agg(status ORDER BY updated_at, load_seq) AS s, COUNT(*) AS n FROM order_versions GROUP BY 1) a USING (order_id);

-- fail: no tie-break
SELECT load_seq, order_id, FIRST_VALUE(status) OVER w AS first_status, LAST_VALUE(status) OVER w AS final_status
FROM order_versions WINDOW w AS (PARTITION BY order_id ORDER BY updated_at ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);

-- fail: oldest has its tie-break reversed
SELECT load_seq, order_id, FIRST_VALUE(status) OVER (PARTITION BY order_id ORDER BY updated_at, load_seq DESC) AS first_status,
  FIRST_VALUE(status) OVER (PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC) AS final_status FROM order_versions;

-- fail: frame looks one row ahead
SELECT load_seq, order_id, FIRST_VALUE(status) OVER w AS first_status, LAST_VALUE(status) OVER w AS final_status
FROM order_versions WINDOW w AS (PARTITION BY order_id ORDER BY updated_at, load_seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 FOLLOWING);

-- fail: ordered by load_seq alone
SELECT load_seq, order_id, FIRST_VALUE(status) OVER w AS first_status, LAST_VALUE(status) OVER w AS final_status
FROM order_versions WINDOW w AS (PARTITION BY order_id ORDER BY load_seq ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);

-- fail: times cut to the minute
SELECT load_seq, order_id, FIRST_VALUE(status) OVER w AS first_status, LAST_VALUE(status) OVER w AS final_status
FROM order_versions WINDOW w AS (PARTITION BY order_id ORDER BY date_trunc('minute', updated_at), load_seq ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);
