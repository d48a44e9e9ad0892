-- pass: ROW_NUMBER
WITH u AS (SELECT customer_id, name, updated_at, 1 AS kept FROM current_people UNION ALL SELECT *, 0 FROM incoming_people)
SELECT customer_id, name, updated_at FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, kept DESC) AS n FROM u) WHERE n = 1;

-- pass: NOT EXISTS
WITH u AS (SELECT customer_id, name, updated_at, 1 AS kept FROM current_people UNION ALL SELECT *, 0 FROM incoming_people)
SELECT customer_id, name, updated_at FROM u WHERE NOT EXISTS (SELECT 1 FROM u o WHERE o.customer_id = u.customer_id AND (o.updated_at, o.kept) > (u.updated_at, u.kept));

-- pass: bare column beside MAX
WITH u AS (SELECT customer_id, name, updated_at, 1 AS kept FROM current_people UNION ALL SELECT *, 0 FROM incoming_people)
SELECT customer_id, name, updated_at FROM (SELECT *, MAX(updated_at || kept) FROM u GROUP BY customer_id);

-- pass: FULL JOIN
SELECT customer_id, CASE WHEN c.updated_at IS NULL OR i.t > c.updated_at THEN i.name ELSE c.name END AS name,
  CASE WHEN c.updated_at IS NULL OR i.t > c.updated_at THEN i.t ELSE c.updated_at END AS updated_at
FROM current_people c FULL JOIN (SELECT customer_id, name, MAX(updated_at) AS t FROM incoming_people GROUP BY 1) i USING (customer_id);

-- pass: correlated LIMIT 1
WITH u AS (SELECT customer_id, name, updated_at, 1 AS kept FROM current_people UNION ALL SELECT *, 0 FROM incoming_people)
SELECT customer_id, (SELECT name FROM u o WHERE o.customer_id = u.customer_id ORDER BY updated_at DESC, kept DESC LIMIT 1) AS name,
  MAX(updated_at) AS updated_at FROM u GROUP BY 1;

-- fail: incoming wins a tie
WITH u AS (SELECT customer_id, name, updated_at, 1 AS kept FROM current_people UNION ALL SELECT *, 0 FROM incoming_people)
SELECT customer_id, name, updated_at FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, kept) AS n FROM u) WHERE n = 1;

-- fail: ties go by name
WITH u AS (SELECT customer_id, name, updated_at, 1 AS kept FROM current_people UNION ALL SELECT *, 0 FROM incoming_people)
SELECT customer_id, name, updated_at FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, name DESC) AS n FROM u) WHERE n = 1;

-- fail: keeps the old name over NULL
SELECT customer_id, CASE WHEN c.updated_at IS NULL OR i.t > c.updated_at THEN COALESCE(i.name, c.name) ELSE c.name END AS name,
  CASE WHEN c.updated_at IS NULL OR i.t > c.updated_at THEN i.t ELSE c.updated_at END AS updated_at
FROM current_people c FULL JOIN (SELECT customer_id, name, MAX(updated_at) AS t FROM incoming_people GROUP BY 1) i USING (customer_id);

-- fail: one incoming row assumed
SELECT customer_id, CASE WHEN c.updated_at IS NULL OR i.t > c.updated_at THEN i.name ELSE c.name END AS name,
  CASE WHEN c.updated_at IS NULL OR i.t > c.updated_at THEN i.t ELSE c.updated_at END AS updated_at
FROM current_people c FULL JOIN (SELECT customer_id, name, updated_at AS t FROM incoming_people) i USING (customer_id);

-- fail: greatest name in the batch
SELECT customer_id, CASE WHEN c.updated_at IS NULL OR i.t > c.updated_at THEN i.name ELSE c.name END AS name,
  CASE WHEN c.updated_at IS NULL OR i.t > c.updated_at THEN i.t ELSE c.updated_at END AS updated_at
FROM current_people c FULL JOIN (SELECT customer_id, MAX(name) AS name, MAX(updated_at) AS t FROM incoming_people GROUP BY 1) i USING (customer_id);
