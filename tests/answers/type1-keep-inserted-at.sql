-- pass: ON CONFLICT
INSERT INTO customer_dim (customer_id, name, city, inserted_at, updated_at)
SELECT customer_id, name, city, run_at, run_at FROM crm_customers c, run_params
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, city = excluded.city, updated_at = excluded.updated_at
WHERE customer_dim.name <> excluded.name OR customer_dim.city IS DISTINCT FROM excluded.city;

-- pass: MERGE
MERGE INTO customer_dim d USING (SELECT * FROM crm_customers, run_params) c ON c.customer_id = d.customer_id
WHEN MATCHED AND (d.name <> c.name OR d.city IS DISTINCT FROM c.city)
  THEN UPDATE SET name = c.name, city = c.city, updated_at = c.run_at
WHEN NOT MATCHED THEN INSERT (customer_id, name, city, inserted_at, updated_at)
  VALUES (c.customer_id, c.name, c.city, c.run_at, c.run_at);

-- pass: INSERT in reverse order, then UPDATE
INSERT INTO customer_dim (customer_id, name, city, inserted_at, updated_at)
SELECT customer_id, name, city, run_at, run_at FROM crm_customers c, run_params
WHERE customer_id NOT IN (SELECT customer_id FROM customer_dim) ORDER BY customer_id DESC;
UPDATE customer_dim d SET name = c.name, city = c.city, updated_at = (SELECT run_at FROM run_params)
FROM crm_customers c WHERE c.customer_id = d.customer_id AND (d.name <> c.name OR d.city IS DISTINCT FROM c.city);

-- pass: EXCEPT in a temporary table
CREATE TEMP TABLE delta AS SELECT * FROM crm_customers EXCEPT SELECT customer_id, name, city FROM customer_dim;
INSERT INTO customer_dim (customer_id, name, city, inserted_at, updated_at)
SELECT customer_id, name, city, run_at, run_at FROM delta, run_params
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, city = excluded.city, updated_at = excluded.updated_at;

-- pass: DELETE and put back with the same key
CREATE TEMP TABLE n AS SELECT d.customer_key, c.*, d.inserted_at, run_at
FROM customer_dim d JOIN crm_customers c USING (customer_id), run_params WHERE d.name <> c.name OR d.city IS DISTINCT FROM c.city;
DELETE FROM customer_dim WHERE customer_key IN (SELECT customer_key FROM n);
INSERT INTO customer_dim SELECT * FROM n;
INSERT INTO customer_dim (customer_id, name, city, inserted_at, updated_at)
SELECT customer_id, name, city, run_at, run_at FROM crm_customers c, run_params ON CONFLICT (customer_id) DO NOTHING;

-- fail: ignores a new name
MERGE INTO customer_dim d USING (SELECT * FROM crm_customers, run_params) c ON c.customer_id = d.customer_id
WHEN MATCHED AND (d.city IS DISTINCT FROM c.city)
  THEN UPDATE SET name = c.name, city = c.city, updated_at = c.run_at
WHEN NOT MATCHED THEN INSERT (customer_id, name, city, inserted_at, updated_at)
  VALUES (c.customer_id, c.name, c.city, c.run_at, c.run_at);

-- fail: misses a city that stops being NULL
MERGE INTO customer_dim d USING (SELECT * FROM crm_customers, run_params) c ON c.customer_id = d.customer_id
WHEN MATCHED AND (d.name <> c.name OR d.city <> c.city OR (c.city IS NULL AND d.city IS NOT NULL))
  THEN UPDATE SET name = c.name, city = c.city, updated_at = c.run_at
WHEN NOT MATCHED THEN INSERT (customer_id, name, city, inserted_at, updated_at)
  VALUES (c.customer_id, c.name, c.city, c.run_at, c.run_at);

-- fail: two NULLs count as a change
MERGE INTO customer_dim d USING (SELECT * FROM crm_customers, run_params) c ON c.customer_id = d.customer_id
WHEN MATCHED AND (d.name <> c.name OR (d.city = c.city) IS NOT TRUE)
  THEN UPDATE SET name = c.name, city = c.city, updated_at = c.run_at
WHEN NOT MATCHED THEN INSERT (customer_id, name, city, inserted_at, updated_at)
  VALUES (c.customer_id, c.name, c.city, c.run_at, c.run_at);

-- fail: NULL and an empty city are the same
MERGE INTO customer_dim d USING (SELECT * FROM crm_customers, run_params) c ON c.customer_id = d.customer_id
WHEN MATCHED AND (d.name <> c.name OR COALESCE(d.city, '') <> COALESCE(c.city, ''))
  THEN UPDATE SET name = c.name, city = c.city, updated_at = c.run_at
WHEN NOT MATCHED THEN INSERT (customer_id, name, city, inserted_at, updated_at)
  VALUES (c.customer_id, c.name, c.city, c.run_at, c.run_at);

-- fail: ignores a change of case
MERGE INTO customer_dim d USING (SELECT * FROM crm_customers, run_params) c ON c.customer_id = d.customer_id
WHEN MATCHED AND (lower(d.name) <> lower(c.name) OR d.city IS DISTINCT FROM c.city)
  THEN UPDATE SET name = c.name, city = c.city, updated_at = c.run_at
WHEN NOT MATCHED THEN INSERT (customer_id, name, city, inserted_at, updated_at)
  VALUES (c.customer_id, c.name, c.city, c.run_at, c.run_at);

-- fail: changed rows get a new key
CREATE TEMP TABLE n AS SELECT d.customer_key, c.*, d.inserted_at, run_at
FROM customer_dim d JOIN crm_customers c USING (customer_id), run_params WHERE d.name <> c.name OR d.city IS DISTINCT FROM c.city;
DELETE FROM customer_dim WHERE customer_key IN (SELECT customer_key FROM n);
INSERT INTO customer_dim (customer_id, name, city, inserted_at, updated_at)
SELECT customer_id, name, city, inserted_at, run_at FROM n;
INSERT INTO customer_dim (customer_id, name, city, inserted_at, updated_at)
SELECT customer_id, name, city, run_at, run_at FROM crm_customers c, run_params ON CONFLICT (customer_id) DO NOTHING;

-- fail: hard-coded run time
INSERT INTO customer_dim (customer_id, name, city, inserted_at, updated_at)
SELECT customer_id, name, city, TIMESTAMP '2026-01-27 02:00', TIMESTAMP '2026-01-27 02:00' FROM crm_customers c, run_params
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, city = excluded.city, updated_at = excluded.updated_at
WHERE customer_dim.name <> excluded.name OR customer_dim.city IS DISTINCT FROM excluded.city;

-- fail: finds new customers by name
MERGE INTO customer_dim d USING (SELECT * FROM crm_customers, run_params) c ON c.customer_id = d.customer_id
WHEN MATCHED AND (d.name <> c.name OR d.city IS DISTINCT FROM c.city)
  THEN UPDATE SET name = c.name, city = c.city, updated_at = c.run_at
WHEN NOT MATCHED AND c.name NOT IN (SELECT name FROM customer_dim) THEN INSERT (customer_id, name, city, inserted_at, updated_at)
  VALUES (c.customer_id, c.name, c.city, c.run_at, c.run_at);
