-- pass: LAG and a running sum
WITH m AS (SELECT *, CASE WHEN viewed_at - LAG(viewed_at) OVER w <= INTERVAL '30 minutes' THEN 0 ELSE 1 END AS b
  FROM page_views WINDOW w AS (PARTITION BY visitor_id ORDER BY viewed_at)),
n AS (SELECT *, SUM(b) OVER (PARTITION BY visitor_id ORDER BY viewed_at) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- pass: NOT EXISTS
WITH b AS (SELECT * FROM page_views v WHERE NOT EXISTS (SELECT 1 FROM page_views p
  WHERE p.visitor_id = v.visitor_id AND p.viewed_at < v.viewed_at AND p.viewed_at >= v.viewed_at - INTERVAL '30 minutes')),
n AS (SELECT *, (SELECT MAX(b.viewed_at) FROM b WHERE b.visitor_id = v.visitor_id AND b.viewed_at <= v.viewed_at) AS g FROM page_views v)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- pass: LEAD on epochs, counted backwards
WITH m AS (SELECT *, COALESCE(LEAD(EXTRACT(EPOCH FROM viewed_at)) OVER (PARTITION BY visitor_id ORDER BY viewed_at, view_id)
  - EXTRACT(EPOCH FROM viewed_at) > 1800, true) AS b FROM page_views),
n AS (SELECT *, COUNT(*) FILTER (WHERE b) OVER (PARTITION BY visitor_id ORDER BY viewed_at DESC, view_id DESC) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- pass: RANGE frame that excludes ties
WITH m AS (SELECT *, COUNT(*) OVER (PARTITION BY visitor_id ORDER BY viewed_at
  RANGE BETWEEN INTERVAL '30 minutes' PRECEDING AND CURRENT ROW EXCLUDE GROUP) AS near FROM page_views),
n AS (SELECT *, MAX(CASE WHEN near = 0 THEN viewed_at END) OVER (PARTITION BY visitor_id ORDER BY viewed_at) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- pass: recursion
WITH RECURSIVE r AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY visitor_id ORDER BY viewed_at, view_id) AS k FROM page_views),
n AS (SELECT visitor_id, viewed_at, k, k AS g FROM r WHERE k = 1 UNION ALL
  SELECT r.visitor_id, r.viewed_at, r.k, CASE WHEN r.viewed_at > n.viewed_at + INTERVAL '30 minutes' THEN r.k ELSE g END
  FROM n JOIN r ON r.visitor_id = n.visitor_id AND r.k = n.k + 1)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- fail: exactly 30 minutes breaks
WITH m AS (SELECT *, CASE WHEN viewed_at - LAG(viewed_at) OVER w < INTERVAL '30 minutes' THEN 0 ELSE 1 END AS b
  FROM page_views WINDOW w AS (PARTITION BY visitor_id ORDER BY viewed_at)),
n AS (SELECT *, SUM(b) OVER (PARTITION BY visitor_id ORDER BY viewed_at) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- fail: minute part of the gap
WITH m AS (SELECT *, CASE WHEN EXTRACT(MINUTE FROM viewed_at - LAG(viewed_at) OVER w) <= 30 THEN 0 ELSE 1 END AS b
  FROM page_views WINDOW w AS (PARTITION BY visitor_id ORDER BY viewed_at)),
n AS (SELECT *, SUM(b) OVER (PARTITION BY visitor_id ORDER BY viewed_at) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- fail: ordered by view_id
WITH m AS (SELECT *, CASE WHEN viewed_at - LAG(viewed_at) OVER w <= INTERVAL '30 minutes' THEN 0 ELSE 1 END AS b
  FROM page_views WINDOW w AS (PARTITION BY visitor_id ORDER BY view_id)),
n AS (SELECT *, SUM(b) OVER (PARTITION BY visitor_id ORDER BY view_id) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- fail: the two windows break ties differently
WITH m AS (SELECT *, CASE WHEN viewed_at - LAG(viewed_at) OVER w <= INTERVAL '30 minutes' THEN 0 ELSE 1 END AS b
  FROM page_views WINDOW w AS (PARTITION BY visitor_id ORDER BY viewed_at)),
n AS (SELECT *, SUM(b) OVER (PARTITION BY visitor_id ORDER BY viewed_at, view_id DESC) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- fail: compares times of day
WITH m AS (SELECT *, CASE WHEN (EXTRACT(EPOCH FROM viewed_at - LAG(viewed_at) OVER w))::bigint % 86400 <= 1800 THEN 0 ELSE 1 END AS b
  FROM page_views WINDOW w AS (PARTITION BY visitor_id ORDER BY viewed_at)),
n AS (SELECT *, SUM(b) OVER (PARTITION BY visitor_id ORDER BY viewed_at) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- fail: whole minutes
WITH m AS (SELECT *, CASE WHEN viewed_at - LAG(viewed_at) OVER w < INTERVAL '31 minutes' THEN 0 ELSE 1 END AS b
  FROM page_views WINDOW w AS (PARTITION BY visitor_id ORDER BY viewed_at)),
n AS (SELECT *, SUM(b) OVER (PARTITION BY visitor_id ORDER BY viewed_at) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(*) AS views FROM n GROUP BY visitor_id, g;

-- fail: tied views count once
WITH m AS (SELECT *, CASE WHEN viewed_at - LAG(viewed_at) OVER w <= INTERVAL '30 minutes' THEN 0 ELSE 1 END AS b
  FROM page_views WINDOW w AS (PARTITION BY visitor_id ORDER BY viewed_at)),
n AS (SELECT *, SUM(b) OVER (PARTITION BY visitor_id ORDER BY viewed_at) AS g FROM m)
SELECT visitor_id, MIN(viewed_at) AS started_at, MAX(viewed_at) AS ended_at, COUNT(DISTINCT viewed_at) AS views FROM n GROUP BY visitor_id, g;
