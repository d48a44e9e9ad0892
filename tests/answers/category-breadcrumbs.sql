-- pass: top-down recursion
WITH RECURSIVE t AS (SELECT category_id, name::text AS path, 0 AS depth FROM categories WHERE parent_id IS NULL
  UNION ALL SELECT c.category_id, path || ' > ' || c.name, depth + 1 FROM t JOIN categories c ON c.parent_id = t.category_id)
SELECT * FROM t;

-- pass: array of names
WITH RECURSIVE t(id, p) AS (SELECT category_id, ARRAY[name] FROM categories WHERE parent_id IS NULL
  UNION SELECT category_id, array_append(p, name) FROM t, categories WHERE parent_id = id)
SELECT id AS category_id, array_to_string(p, ' > ') AS path, array_length(p, 1) - 1 AS depth FROM t;

-- pass: bottom-up, bounded by the row count
WITH RECURSIVE t AS (SELECT category_id, parent_id AS up, name::text AS path, 0 AS depth FROM categories
  UNION ALL SELECT t.category_id, c.parent_id, c.name || ' > ' || path, depth + 1 FROM t JOIN categories c ON c.category_id = up
  WHERE depth < (SELECT COUNT(*) FROM categories))
SELECT category_id, path, depth FROM t WHERE up IS NULL;

-- pass: visited ids and string_agg
WITH RECURSIVE t AS (SELECT category_id AS id, parent_id AS up, name, 0 AS n, ARRAY[category_id] AS seen FROM categories
  UNION ALL SELECT id, c.parent_id, c.name, n + 1, seen || ARRAY[c.category_id] FROM t JOIN categories c ON c.category_id = up
  WHERE c.category_id <> ALL (seen))
SELECT id AS category_id, string_agg(name, ' > ' ORDER BY n DESC) AS path, MAX(n) AS depth FROM t GROUP BY id HAVING bool_or(up IS NULL);

-- pass: virtual root
WITH RECURSIVE t(category_id, path, depth) AS (SELECT NULL::int, NULL::text, -1
  UNION ALL SELECT c.category_id, concat_ws(' > ', path, name), depth + 1 FROM t JOIN categories c ON c.parent_id IS NOT DISTINCT FROM t.category_id)
SELECT * FROM t WHERE depth >= 0;

-- fail: stops at depth 5
WITH RECURSIVE t AS (SELECT category_id, name::text AS path, 0 AS depth FROM categories WHERE parent_id IS NULL
  UNION ALL SELECT c.category_id, path || ' > ' || c.name, depth + 1 FROM t JOIN categories c ON c.parent_id = t.category_id WHERE depth < 5)
SELECT * FROM t;

-- fail: stops at depth 10
WITH RECURSIVE t AS (SELECT category_id, parent_id AS up, name::text AS path, 0 AS depth FROM categories
  UNION ALL SELECT t.category_id, c.parent_id, c.name || ' > ' || path, depth + 1 FROM t JOIN categories c ON c.category_id = up
  WHERE depth < 10)
SELECT category_id, path, depth FROM t WHERE up IS NULL;

-- fail: guards against loops by name
WITH RECURSIVE t AS (SELECT category_id, name::text AS path, 0 AS depth FROM categories WHERE parent_id IS NULL
  UNION ALL SELECT c.category_id, path || ' > ' || c.name, depth + 1 FROM t JOIN categories c ON c.parent_id = t.category_id WHERE strpos(path, c.name) = 0)
SELECT * FROM t;

-- fail: a parent is taken to have a lower id
WITH RECURSIVE t AS (SELECT category_id, name::text AS path, 0 AS depth FROM categories WHERE parent_id IS NULL
  UNION ALL SELECT c.category_id, path || ' > ' || c.name, depth + 1 FROM t JOIN categories c ON c.parent_id = t.category_id AND c.category_id > t.category_id)
SELECT * FROM t;

-- fail: parent 0 counts as a root
WITH RECURSIVE t AS (SELECT category_id, name::text AS path, 0 AS depth FROM categories WHERE COALESCE(parent_id, 0) = 0
  UNION ALL SELECT c.category_id, path || ' > ' || c.name, depth + 1 FROM t JOIN categories c ON c.parent_id = t.category_id)
SELECT * FROM t;

-- fail: equal paths collapse
WITH RECURSIVE t AS (SELECT category_id, name::text AS path, 0 AS depth FROM categories WHERE parent_id IS NULL
  UNION ALL SELECT c.category_id, path || ' > ' || c.name, depth + 1 FROM t JOIN categories c ON c.parent_id = t.category_id)
SELECT MIN(category_id) AS category_id, path, depth FROM t GROUP BY path, depth;
