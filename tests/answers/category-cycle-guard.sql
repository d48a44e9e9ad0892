-- pass: DISTINCT ON
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5)
SELECT DISTINCT ON (category_id) category_id, reached_id, steps, up IS NULL AS is_rooted FROM t ORDER BY category_id, steps DESC;

-- pass: stop conditions
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5)
SELECT category_id, reached_id, steps, up IS NULL AS is_rooted FROM t
WHERE steps = 5 OR NOT EXISTS (SELECT 1 FROM categories WHERE category_id = up);

-- pass: aggregates
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5)
SELECT category_id, (array_agg(reached_id ORDER BY steps DESC))[1] AS reached_id, COUNT(*) - 1 AS steps, bool_or(up IS NULL) AS is_rooted FROM t GROUP BY 1;

-- pass: five rounds with a LEFT JOIN
WITH RECURSIVE t(id, cur, up, steps, n) AS (SELECT category_id, category_id, parent_id, 0, 0 FROM categories
  UNION ALL SELECT id, COALESCE(p.category_id, cur), CASE WHEN p.category_id IS NULL THEN up ELSE p.parent_id END,
    steps + (p.category_id IS NOT NULL)::int, n + 1 FROM t LEFT JOIN categories p ON p.category_id = up WHERE n < 5)
SELECT id AS category_id, cur AS reached_id, steps, up IS NULL AS is_rooted FROM t WHERE n = 5;

-- pass: window, with 1 and 0 cast to boolean
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5)
SELECT category_id, reached_id, steps, (CASE WHEN up IS NULL THEN 1 ELSE 0 END)::boolean AS is_rooted
FROM (SELECT *, MAX(steps) OVER (PARTITION BY category_id) AS top FROM t) x WHERE steps = top;

-- fail: six steps
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps <= 5)
SELECT DISTINCT ON (category_id) category_id, reached_id, steps, up IS NULL AS is_rooted FROM t ORDER BY category_id, steps DESC;

-- fail: a root on the fifth step is missed
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5)
SELECT DISTINCT ON (category_id) category_id, reached_id, steps, up IS NULL AND steps < 5 AS is_rooted FROM t ORDER BY category_id, steps DESC;

-- fail: its own parent stops the climb
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5 AND up <> reached_id)
SELECT DISTINCT ON (category_id) category_id, reached_id, steps, up IS NULL AS is_rooted FROM t ORDER BY category_id, steps DESC;

-- fail: a missing parent counts as a root
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5)
SELECT DISTINCT ON (category_id) category_id, reached_id, steps, (up IS NULL OR steps BETWEEN 1 AND 4) AS is_rooted FROM t ORDER BY category_id, steps DESC;

-- fail: highest id reached
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5)
SELECT category_id, MAX(reached_id) AS reached_id, COUNT(*) - 1 AS steps, bool_or(up IS NULL) AS is_rooted FROM t GROUP BY 1;

-- fail: a missing parent on the fifth step counts as a root
WITH RECURSIVE t AS (SELECT category_id, category_id AS reached_id, parent_id AS up, 0 AS steps FROM categories
  UNION ALL SELECT t.category_id, p.category_id, p.parent_id, steps + 1 FROM t JOIN categories p ON p.category_id = up WHERE steps < 5)
SELECT DISTINCT ON (category_id) category_id, reached_id, steps, (up IS NULL OR steps = 5 AND up NOT IN (SELECT category_id FROM categories)) AS is_rooted FROM t ORDER BY category_id, steps DESC;
