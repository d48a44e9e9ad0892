-- pass: join
SELECT i.customer_id, i.name, i.updated_at FROM incoming_people i JOIN current_people c USING (customer_id)
WHERE i.updated_at <= c.updated_at;

-- pass: EXISTS
SELECT * FROM incoming_people i WHERE EXISTS (SELECT 1 FROM current_people c WHERE c.customer_id = i.customer_id AND c.updated_at >= i.updated_at);

-- pass: scalar subquery and julianday
SELECT * FROM incoming_people i WHERE julianday(updated_at) <= (SELECT julianday(updated_at) FROM current_people WHERE customer_id = i.customer_id);

-- pass: EXCEPT
SELECT * FROM incoming_people EXCEPT
SELECT i.* FROM incoming_people i LEFT JOIN current_people c USING (customer_id) WHERE c.customer_key IS NULL OR i.updated_at > c.updated_at;

-- pass: window over both tables
SELECT customer_id, name, updated_at FROM (SELECT *, MAX(CASE WHEN kept THEN updated_at END) OVER (PARTITION BY customer_id) AS t
  FROM (SELECT *, 0 AS kept FROM incoming_people UNION ALL SELECT customer_id, name, updated_at, 1 FROM current_people)) WHERE NOT kept AND updated_at <= t;

-- fail: misses ties
SELECT i.customer_id, i.name, i.updated_at FROM incoming_people i JOIN current_people c USING (customer_id)
WHERE i.updated_at < c.updated_at;

-- fail: needs a different name
SELECT i.customer_id, i.name, i.updated_at FROM incoming_people i JOIN current_people c USING (customer_id)
WHERE i.updated_at <= c.updated_at AND i.name IS NOT c.name;

-- fail: one row per customer
SELECT i.customer_id, i.name, MAX(i.updated_at) AS updated_at FROM incoming_people i JOIN current_people c USING (customer_id)
WHERE i.updated_at <= c.updated_at GROUP BY i.customer_id;

-- fail: compares days
SELECT i.customer_id, i.name, i.updated_at FROM incoming_people i JOIN current_people c USING (customer_id)
WHERE date(i.updated_at) <= date(c.updated_at);

-- fail: compares within the batch too
SELECT i.customer_id, i.name, i.updated_at FROM incoming_people i JOIN current_people c USING (customer_id)
WHERE i.updated_at <= c.updated_at OR i.updated_at < (SELECT MAX(updated_at) FROM incoming_people WHERE customer_id = i.customer_id);

-- fail: fills a NULL name
SELECT i.customer_id, COALESCE(i.name, c.name) AS name, i.updated_at FROM incoming_people i JOIN current_people c USING (customer_id)
WHERE i.updated_at <= c.updated_at;

-- fail: compares minutes
SELECT i.customer_id, i.name, i.updated_at FROM incoming_people i JOIN current_people c USING (customer_id)
WHERE substr(i.updated_at, 1, 16) <= substr(c.updated_at, 1, 16);
