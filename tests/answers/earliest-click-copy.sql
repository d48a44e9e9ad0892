-- pass: DISTINCT ON
SELECT DISTINCT ON (event_id) event_id, user_id, page, received_at FROM raw_clicks ORDER BY event_id, received_at;

-- pass: ROW_NUMBER
SELECT event_id, user_id, page, received_at FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY event_id ORDER BY received_at) AS place FROM raw_clicks) r WHERE place = 1;

-- pass: NOT EXISTS
SELECT DISTINCT event_id, user_id, page, received_at FROM raw_clicks a
WHERE NOT EXISTS (SELECT 1 FROM raw_clicks b WHERE b.event_id = a.event_id AND b.received_at < a.received_at);

-- pass: EXCEPT
SELECT * FROM raw_clicks EXCEPT
SELECT a.* FROM raw_clicks a JOIN raw_clicks b ON b.event_id = a.event_id AND b.received_at < a.received_at;

-- pass: ordered aggregates
SELECT event_id, (array_agg(user_id ORDER BY received_at))[1] AS user_id,
  (array_agg(page ORDER BY received_at))[1] AS page, MIN(received_at) AS received_at
FROM raw_clicks GROUP BY event_id;

-- fail: RANK keeps identical copies
SELECT event_id, user_id, page, received_at FROM (
  SELECT *, RANK() OVER (PARTITION BY event_id ORDER BY received_at) AS place FROM raw_clicks) r WHERE place = 1;

-- fail: an ordered aggregate skips a NULL user
SELECT event_id, (array_agg(user_id ORDER BY received_at) FILTER (WHERE user_id IS NOT NULL))[1] AS user_id,
  (array_agg(page ORDER BY received_at))[1] AS page, MIN(received_at) AS received_at
FROM raw_clicks GROUP BY event_id;

-- fail: smallest page, not the first
SELECT event_id, (array_agg(user_id ORDER BY received_at))[1] AS user_id,
  MIN(page) AS page, MIN(received_at) AS received_at
FROM raw_clicks GROUP BY event_id;

-- fail: page is part of the key
SELECT event_id, user_id, page, received_at FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY event_id, page ORDER BY received_at) AS place FROM raw_clicks) r WHERE place = 1;

-- fail: dedupes within a day only
SELECT event_id, user_id, page, received_at FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY event_id, received_at::date ORDER BY received_at) AS place FROM raw_clicks) r WHERE place = 1;

-- fail: earliest time of any click
SELECT DISTINCT * FROM raw_clicks
WHERE received_at IN (SELECT MIN(received_at) FROM raw_clicks GROUP BY event_id);

-- fail: merges different clicks that look alike
SELECT MIN(event_id) AS event_id, user_id, page, received_at
FROM (SELECT DISTINCT ON (event_id) * FROM raw_clicks ORDER BY event_id, received_at) c
GROUP BY user_id, page, received_at;
