-- pass: guarded ON CONFLICT
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, is_deleted = excluded.is_deleted
WHERE excluded.updated_at > current_people.updated_at;

-- pass: temporary table, UPDATE FROM, INSERT
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, is_deleted) = (i.name, i.updated_at, i.op = 'delete') FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
DROP TABLE latest;

-- pass: temporary table left to the session
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, is_deleted) = (i.name, i.updated_at, i.op = 'delete') FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- pass: INSERT OR IGNORE, then a correlated UPDATE
INSERT OR IGNORE INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM incoming_people;
UPDATE current_people AS c SET (name, updated_at, is_deleted) = (SELECT name, updated_at, op = 'delete' FROM incoming_people i WHERE i.customer_id = c.customer_id ORDER BY updated_at DESC LIMIT 1)
WHERE EXISTS (SELECT 1 FROM incoming_people i WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at);

-- pass: NOT EXISTS in place of a guard
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM incoming_people i
WHERE NOT EXISTS (SELECT 1 FROM incoming_people o WHERE o.customer_id = i.customer_id AND o.updated_at > i.updated_at)
  AND NOT EXISTS (SELECT 1 FROM current_people c WHERE c.customer_id = i.customer_id AND NOT (i.updated_at > c.updated_at))
ON CONFLICT (customer_id) DO UPDATE SET (name, updated_at, is_deleted) = (excluded.name, excluded.updated_at, excluded.is_deleted);

-- pass: one statement for each op
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, NULL, updated_at, 1 FROM incoming_people WHERE op = 'delete'
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, is_deleted = excluded.is_deleted
WHERE excluded.updated_at > current_people.updated_at;
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, 0 FROM incoming_people WHERE op = 'upsert'
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, is_deleted = excluded.is_deleted
WHERE excluded.updated_at > current_people.updated_at;

-- fail: a delete wins a tie
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, is_deleted = excluded.is_deleted
WHERE excluded.updated_at > current_people.updated_at OR excluded.updated_at = updated_at AND excluded.is_deleted;

-- fail: a second delete is ignored
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, is_deleted) = (i.name, i.updated_at, i.op = 'delete') FROM latest i
WHERE i.customer_id = c.customer_id AND NOT (c.is_deleted AND i.op = 'delete') AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: forgets the delete of an unknown customer
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM incoming_people WHERE op = 'upsert' OR customer_id IN (SELECT customer_id FROM current_people)
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, is_deleted = excluded.is_deleted
WHERE excluded.updated_at > current_people.updated_at;

-- fail: a NULL name means delete
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, name IS NULL FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, is_deleted = excluded.is_deleted
WHERE excluded.updated_at > current_people.updated_at;

-- fail: a delete beats later events in the batch
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY op, updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, is_deleted) = (i.name, i.updated_at, i.op = 'delete') FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: an upsert keeps the old name over NULL
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = CASE WHEN NOT excluded.is_deleted THEN COALESCE(excluded.name, name) END, updated_at = excluded.updated_at, is_deleted = excluded.is_deleted
WHERE excluded.updated_at > current_people.updated_at;

-- fail: REPLACE deletes the notes
REPLACE INTO current_people (customer_key, customer_id, name, updated_at, is_deleted)
SELECT c.customer_key, i.customer_id, i.name, i.updated_at, i.op = 'delete' FROM (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1) i
LEFT JOIN current_people c USING (customer_id) WHERE c.customer_id IS NULL OR i.updated_at > c.updated_at;

-- fail: a nameless upsert cannot reopen
INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
SELECT customer_id, name, updated_at, op = 'delete' FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, is_deleted = excluded.is_deleted
WHERE excluded.updated_at > current_people.updated_at AND (excluded.name IS NOT name OR excluded.is_deleted = is_deleted);
