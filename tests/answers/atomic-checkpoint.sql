-- pass: guarded ON CONFLICT
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;

-- pass: temporary table, UPDATE FROM, INSERT
BEGIN;
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint))) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
DROP TABLE latest;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;

-- pass: temporary table left to the session
BEGIN;
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint))) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at) = (i.name, i.updated_at) FROM latest i
WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;

-- pass: INSERT OR IGNORE, then a correlated UPDATE
BEGIN;
INSERT OR IGNORE INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint));
UPDATE current_people AS c SET (name, updated_at) = (SELECT name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) i WHERE i.customer_id = c.customer_id ORDER BY updated_at DESC LIMIT 1)
WHERE EXISTS (SELECT 1 FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) i WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at);
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;

-- pass: NOT EXISTS in place of a guard
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) i
WHERE NOT EXISTS (SELECT 1 FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) o WHERE o.customer_id = i.customer_id AND o.updated_at > i.updated_at)
  AND NOT EXISTS (SELECT 1 FROM current_people c WHERE c.customer_id = i.customer_id AND NOT (i.updated_at > c.updated_at))
ON CONFLICT (customer_id) DO UPDATE SET (name, updated_at) = (excluded.name, excluded.updated_at);
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;

-- pass: savepoint and a guarded move
SAVEPOINT job;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = m FROM (SELECT MAX(updated_at) AS m FROM incoming_people) WHERE m > loaded_through;
RELEASE job;

-- pass: snapshot first, then the checkpoint, then the load
CREATE TEMP TABLE batch AS SELECT * FROM incoming_people, load_checkpoint WHERE unixepoch(updated_at) >= unixepoch(loaded_through) - 3600;
BEGIN IMMEDIATE;
REPLACE INTO load_checkpoint SELECT 1, MAX(t) FROM (SELECT updated_at AS t FROM batch UNION ALL SELECT loaded_through FROM load_checkpoint);
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM batch WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
END;

-- fail: no transaction
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));

-- fail: never commits
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));

-- fail: commits between the steps
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
COMMIT;
BEGIN;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;

-- fail: moves the checkpoint before reading
BEGIN;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
COMMIT;

-- fail: strict boundary
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at > (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;

-- fail: the checkpoint can move back
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = COALESCE((SELECT MAX(updated_at) FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint))), loaded_through);
COMMIT;

-- fail: checkpoint from the target
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM current_people), loaded_through));
COMMIT;

-- fail: empty log gives a NULL checkpoint
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, (SELECT MAX(updated_at) FROM incoming_people));
COMMIT;

-- fail: stale rows do not move the checkpoint
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people JOIN current_people USING (customer_id, updated_at)), loaded_through));
COMMIT;

-- fail: looks back two hours
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-2 hours') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at > current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;

-- fail: a tie updates
BEGIN;
INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at FROM (SELECT * FROM incoming_people WHERE updated_at >= (SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint)) WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at >= current_people.updated_at;
UPDATE load_checkpoint SET loaded_through = MAX(loaded_through, COALESCE((SELECT MAX(updated_at) FROM incoming_people), loaded_through));
COMMIT;
