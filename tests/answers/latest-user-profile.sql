-- pass: DISTINCT ON
SELECT DISTINCT ON (user_id) user_id, name, city, updated_at
FROM profile_feed ORDER BY user_id, updated_at DESC NULLS LAST, ingested_at DESC;

-- pass: RANK
SELECT user_id, name, city, updated_at FROM (
  SELECT *, RANK() OVER (PARTITION BY user_id ORDER BY updated_at DESC NULLS LAST, ingested_at DESC) AS place
  FROM profile_feed) r WHERE place = 1;

-- pass: NOT EXISTS
SELECT user_id, name, city, updated_at FROM profile_feed p WHERE NOT EXISTS (
  SELECT 1 FROM profile_feed q WHERE q.user_id = p.user_id
  AND (q.updated_at > p.updated_at OR (p.updated_at IS NULL AND q.updated_at IS NOT NULL)
    OR (q.updated_at IS NOT DISTINCT FROM p.updated_at AND q.ingested_at > p.ingested_at)));

-- pass: correlated LIMIT 1
SELECT user_id, name, city, updated_at FROM profile_feed p WHERE ingested_at = (
  SELECT ingested_at FROM profile_feed q WHERE q.user_id = p.user_id ORDER BY updated_at DESC NULLS LAST, ingested_at DESC LIMIT 1);

-- pass: two rounds of MAX
WITH m AS (SELECT user_id, MAX(updated_at) u FROM profile_feed GROUP BY 1),
i AS (SELECT p.user_id, MAX(ingested_at) ingested_at FROM profile_feed p
      JOIN m ON m.user_id = p.user_id AND m.u IS NOT DISTINCT FROM p.updated_at GROUP BY 1)
SELECT user_id, name, city, updated_at FROM profile_feed JOIN i USING (user_id, ingested_at);

-- fail: no tie-break
SELECT DISTINCT ON (user_id) user_id, name, city, updated_at
FROM profile_feed ORDER BY user_id, updated_at DESC NULLS LAST;

-- fail: name breaks the tie
SELECT DISTINCT ON (user_id) user_id, name, city, updated_at
FROM profile_feed ORDER BY user_id, updated_at DESC NULLS LAST, name DESC, city DESC;

-- fail: drops users with only NULL times
WITH m AS (SELECT user_id, MAX(updated_at) u FROM profile_feed GROUP BY 1),
i AS (SELECT p.user_id, MAX(ingested_at) ingested_at FROM profile_feed p
      JOIN m ON m.user_id = p.user_id AND m.u = p.updated_at GROUP BY 1)
SELECT user_id, name, city, updated_at FROM profile_feed JOIN i USING (user_id, ingested_at);

-- fail: ties between NULLs stay
SELECT user_id, name, city, updated_at FROM profile_feed p WHERE NOT EXISTS (
  SELECT 1 FROM profile_feed q WHERE q.user_id = p.user_id
  AND (q.updated_at > p.updated_at OR (p.updated_at IS NULL AND q.updated_at IS NOT NULL)
    OR (q.updated_at = p.updated_at AND q.ingested_at > p.ingested_at)));

-- fail: ingested_at stands in for a NULL
SELECT DISTINCT ON (user_id) user_id, name, city, updated_at
FROM profile_feed ORDER BY user_id, COALESCE(updated_at, ingested_at) DESC, ingested_at DESC;

-- fail: compares days, not times
SELECT DISTINCT ON (user_id) user_id, name, city, updated_at
FROM profile_feed ORDER BY user_id, updated_at::date DESC NULLS LAST, ingested_at DESC;

-- fail: matches ingested_at across users
SELECT user_id, name, city, updated_at FROM profile_feed WHERE ingested_at IN (
  SELECT DISTINCT ON (user_id) ingested_at FROM profile_feed ORDER BY user_id, updated_at DESC NULLS LAST, ingested_at DESC);
