-- pass: close, then insert
BEGIN;
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params;
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.valid_to IS NULL AND d.row_hash <> s.h;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL);
COMMIT;

-- pass: insert, then close
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params;
BEGIN;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL AND row_hash = h);
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.valid_to IS NULL AND d.row_hash <> s.h;
COMMIT;

-- pass: compare the columns
BEGIN;
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params;
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.valid_to IS NULL AND (d.house IS DISTINCT FROM s.house OR d.flat IS DISTINCT FROM s.flat);
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL);
COMMIT;

-- pass: one MERGE with no transaction
MERGE INTO dim_address d USING (WITH s AS (SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params)
  SELECT customer_id AS k, * FROM s UNION ALL
  SELECT NULL, s.* FROM s JOIN dim_address c ON c.customer_id = s.customer_id AND c.valid_to IS NULL AND c.row_hash <> s.h) s
ON d.customer_id = s.k AND d.valid_to IS NULL
WHEN MATCHED AND d.row_hash <> s.h THEN UPDATE SET valid_to = s.run_date
WHEN NOT MATCHED THEN INSERT (customer_id, house, flat, valid_from, row_hash) VALUES (s.customer_id, s.house, s.flat, s.run_date, s.h);

-- pass: a list of changes from EXCEPT
BEGIN;
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM (SELECT * FROM address_feed EXCEPT SELECT customer_id, house, flat FROM dim_address WHERE valid_to IS NULL) f, run_params;
UPDATE dim_address SET valid_to = (SELECT run_date FROM run_params)
WHERE valid_to IS NULL AND customer_id IN (SELECT customer_id FROM s);
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s ORDER BY customer_id DESC;
COMMIT;

-- fail: no transaction
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params;
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.valid_to IS NULL AND d.row_hash <> s.h;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL);

-- fail: closes old versions again
BEGIN;
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params;
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.row_hash <> s.h;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL);
COMMIT;

-- fail: an empty flat hashes as NULL
BEGIN;
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(NULLIF(flat, ''), '<null>')) AS h
FROM address_feed f, run_params;
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.valid_to IS NULL AND d.row_hash <> s.h;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL);
COMMIT;

-- fail: a NULL house hashes as empty
BEGIN;
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params;
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.valid_to IS NULL AND d.row_hash <> s.h;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL);
COMMIT;

-- fail: matches the hash of any customer
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params;
BEGIN;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE valid_to IS NULL AND row_hash = h);
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.valid_to IS NULL AND d.row_hash <> s.h;
COMMIT;

-- fail: highest key taken as current
BEGIN;
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(house, '<null>') || '|' || COALESCE(flat, '<null>')) AS h
FROM address_feed f, run_params;
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.address_key IN (SELECT MAX(address_key) FROM dim_address GROUP BY customer_id) AND d.row_hash <> s.h;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL);
COMMIT;

-- fail: hashes in lower case
BEGIN;
CREATE TEMP TABLE s AS SELECT f.*, run_date, md5(COALESCE(lower(house), '<null>') || '|' || COALESCE(lower(flat), '<null>')) AS h
FROM address_feed f, run_params;
UPDATE dim_address d SET valid_to = run_date FROM s
WHERE s.customer_id = d.customer_id AND d.valid_to IS NULL AND d.row_hash <> s.h;
INSERT INTO dim_address (customer_id, house, flat, valid_from, row_hash) SELECT * FROM s
WHERE NOT EXISTS (SELECT 1 FROM dim_address d WHERE d.customer_id = s.customer_id AND valid_to IS NULL);
COMMIT;
