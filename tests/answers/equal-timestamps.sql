-- pass: guarded ON CONFLICT
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, source_seq = excluded.source_seq
WHERE (excluded.updated_at, excluded.source_seq) > (current_people.updated_at, current_people.source_seq);

-- pass: temporary table, UPDATE FROM, INSERT
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, source_seq DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, source_seq) = (i.name, i.updated_at, i.source_seq) FROM latest i
WHERE i.customer_id = c.customer_id AND (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq);
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
DROP TABLE latest;

-- pass: temporary table left to the session
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, source_seq DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, source_seq) = (i.name, i.updated_at, i.source_seq) FROM latest i
WHERE i.customer_id = c.customer_id AND (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq);
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- pass: INSERT OR IGNORE, then a correlated UPDATE
INSERT OR IGNORE INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM incoming_people;
UPDATE current_people AS c SET (name, updated_at, source_seq) = (SELECT name, updated_at, source_seq FROM incoming_people i WHERE i.customer_id = c.customer_id ORDER BY updated_at DESC, source_seq DESC LIMIT 1)
WHERE EXISTS (SELECT 1 FROM incoming_people i WHERE i.customer_id = c.customer_id AND (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq));

-- pass: NOT EXISTS in place of a guard
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM incoming_people i
WHERE NOT EXISTS (SELECT 1 FROM incoming_people o WHERE o.customer_id = i.customer_id AND (o.updated_at, o.source_seq) > (i.updated_at, i.source_seq))
  AND NOT EXISTS (SELECT 1 FROM current_people c WHERE c.customer_id = i.customer_id AND NOT ((i.updated_at, i.source_seq) > (c.updated_at, c.source_seq)))
ON CONFLICT (customer_id) DO UPDATE SET (name, updated_at, source_seq) = (excluded.name, excluded.updated_at, excluded.source_seq);

-- pass: spelled-out comparison
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, source_seq = excluded.source_seq
WHERE excluded.updated_at > updated_at OR excluded.updated_at = updated_at AND excluded.source_seq > source_seq;

-- fail: a full tie updates
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, source_seq = excluded.source_seq
WHERE (excluded.updated_at, excluded.source_seq) >= (current_people.updated_at, current_people.source_seq);

-- fail: higher counter wins at any time
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, source_seq DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, source_seq) = (i.name, i.updated_at, i.source_seq) FROM latest i
WHERE i.customer_id = c.customer_id AND (i.updated_at > c.updated_at OR i.source_seq > c.source_seq);
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: compares the counter as text
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, source_seq = excluded.source_seq
WHERE excluded.updated_at || excluded.source_seq > updated_at || source_seq;

-- fail: keeps the highest counter
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at, source_seq = MAX(source_seq, excluded.source_seq)
WHERE (excluded.updated_at, excluded.source_seq) > (current_people.updated_at, current_people.source_seq);

-- fail: deduplicates by counter first
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY source_seq DESC, updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, source_seq) = (i.name, i.updated_at, i.source_seq) FROM latest i
WHERE i.customer_id = c.customer_id AND (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq);
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: deduplicates by time alone
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, source_seq) = (i.name, i.updated_at, i.source_seq) FROM latest i
WHERE i.customer_id = c.customer_id AND (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq);
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: REPLACE deletes the notes
REPLACE INTO current_people (customer_key, customer_id, name, updated_at, source_seq)
SELECT c.customer_key, i.customer_id, i.name, i.updated_at, i.source_seq FROM (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, source_seq DESC) AS n FROM incoming_people) WHERE n = 1) i
LEFT JOIN current_people c USING (customer_id) WHERE c.customer_id IS NULL OR (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq);

-- fail: keeps the old name over NULL
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, source_seq DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, source_seq) = (COALESCE(i.name, c.name), i.updated_at, i.source_seq) FROM latest i
WHERE i.customer_id = c.customer_id AND (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq);
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

-- fail: needs a different name
CREATE TEMP TABLE latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, source_seq DESC) AS n FROM incoming_people) WHERE n = 1;
UPDATE current_people AS c SET (name, updated_at, source_seq) = (i.name, i.updated_at, i.source_seq) FROM latest i
WHERE i.customer_id = c.customer_id AND i.name IS NOT c.name AND (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq);
INSERT INTO current_people (customer_id, name, updated_at, source_seq)
SELECT customer_id, name, updated_at, source_seq FROM latest WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
