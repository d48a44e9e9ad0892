-- pass: guarded ON CONFLICT
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;

-- pass: temporary table, UPDATE FROM, INSERT
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
DROP TABLE latest;

-- pass: temporary table left to the session
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- pass: INSERT OR IGNORE, then a correlated UPDATE
INSERT OR IGNORE INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM incoming_people;
UPDATE current_people AS c SET (name, updated_at) = (SELECT name, updated_at FROM incoming_people i WHERE i.customer_id = c.customer_id ORDER BY updated_at DESC LIMIT 1)
WHERE EXISTS (SELECT 1 FROM incoming_people i WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at);

-- pass: NOT EXISTS in place of a guard
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM incoming_people i
WHERE NOT EXISTS (SELECT 1 FROM incoming_people o WHERE o.customer_id = i.customer_id AND o.updated_at > i.updated_at)
  AND NOT EXISTS (SELECT 1 FROM current_people c WHERE c.customer_id = i.customer_id AND NOT (i.updated_at > c.updated_at))
ON CONFLICT (customer_id) DO UPDATE SET (name, updated_at) = (excluded.name, excluded.updated_at);

-- pass: REPLACE that carries the key
REPLACE INTO current_people (customer_key, customer_id, name, updated_at)
SELECT c.customer_key, i.customer_id, i.name, i.updated_at FROM (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1) i
LEFT JOIN current_people c USING (customer_id) WHERE c.customer_id IS NULL OR i.updated_at > c.updated_at;

-- pass: own keys for new customers
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_key, customer_id, name, updated_at)
SELECT (SELECT COALESCE(MAX(customer_key), 0) FROM current_people) + ROW_NUMBER() OVER (ORDER BY customer_id), customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: a tie updates
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at >= current_people.updated_at;

-- fail: keeps the old name over NULL
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (COALESCE(i.name, c.name), i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: needs a different name
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.name IS NOT c.name AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: last row of the batch wins
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY rowid DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: REPLACE loses the key
REPLACE INTO current_people (customer_key, customer_id, name, updated_at)
SELECT NULL, i.customer_id, i.name, i.updated_at FROM (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1) i
LEFT JOIN current_people c USING (customer_id) WHERE c.customer_id IS NULL OR i.updated_at > c.updated_at;

-- fail: uses the customer id as the key
INSERT INTO current_people (customer_key, customer_id, name, updated_at)
SELECT customer_id, customer_id, name, updated_at FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;

-- fail: new keys from the row count
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT OR IGNORE INTO current_people (customer_key, customer_id, name, updated_at)
SELECT (SELECT COUNT(*) FROM current_people) + ROW_NUMBER() OVER (ORDER BY customer_id), customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: empties the batch
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
DELETE FROM incoming_people;

-- fail: UPDATE FROM without deduplication
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM incoming_people i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
