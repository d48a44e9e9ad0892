-- pass: IS DISTINCT FROM
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (s.name <> t.name OR s.country IS DISTINCT FROM t.country);

-- pass: an empty string stands for NULL
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (s.name <> t.name OR coalesce(s.country, '') <> coalesce(t.country, ''));

-- pass: MERGE with a row comparison
MERGE INTO dw_customers t USING customer_changes s ON s.customer_id = t.customer_id
WHEN MATCHED AND (s.name, s.country) IS DISTINCT FROM (t.name, t.country)
THEN UPDATE SET name = s.name, country = s.country, changed_on = s.changed_on;

-- pass: EXCEPT
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (t.customer_id IN (SELECT customer_id FROM (SELECT customer_id, name, country FROM customer_changes
  EXCEPT SELECT customer_id, name, country FROM dw_customers) x));

-- pass: ON CONFLICT for known customers
INSERT INTO dw_customers SELECT * FROM customer_changes
WHERE customer_id IN (SELECT customer_id FROM dw_customers)
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, country = excluded.country, changed_on = excluded.changed_on
WHERE excluded.name <> dw_customers.name OR excluded.country IS DISTINCT FROM dw_customers.country;

-- pass: temporary table, delete and insert
CREATE TEMP TABLE c AS SELECT s.* FROM customer_changes s JOIN dw_customers t USING (customer_id)
WHERE s.name <> t.name OR s.country IS DISTINCT FROM t.country;
DELETE FROM dw_customers WHERE customer_id IN (SELECT customer_id FROM c);
INSERT INTO dw_customers SELECT * FROM c;

-- fail: NULL to NULL is a change
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (s.name <> t.name OR (s.country = t.country) IS NOT TRUE);

-- fail: only one column may differ
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND ((s.name <> t.name) <> (s.country IS DISTINCT FROM t.country));

-- fail: misses a change of case in the name
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (lower(s.name) <> lower(t.name) OR s.country IS DISTINCT FROM t.country);

-- fail: misses a change of spaces in the name
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (trim(s.name) <> trim(t.name) OR s.country IS DISTINCT FROM t.country);

-- fail: misses a lost country
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (s.name <> t.name OR s.country <> t.country OR (t.country IS NULL AND s.country IS NOT NULL));

-- fail: compares with every customer
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = s.changed_on
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (NOT EXISTS (SELECT 1 FROM dw_customers x WHERE x.name = s.name AND x.country IS NOT DISTINCT FROM s.country));

-- fail: stamps the last day of the batch
UPDATE dw_customers t SET name = s.name, country = s.country, changed_on = (SELECT max(changed_on) FROM customer_changes)
FROM customer_changes s WHERE s.customer_id = t.customer_id
  AND (s.name <> t.name OR s.country IS DISTINCT FROM t.country);

-- fail: adds new customers
INSERT INTO dw_customers SELECT * FROM customer_changes
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, country = excluded.country, changed_on = excluded.changed_on
WHERE excluded.name <> dw_customers.name OR excluded.country IS DISTINCT FROM dw_customers.country;
