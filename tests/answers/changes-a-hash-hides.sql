-- pass: IS NOT TRUE
SELECT customer_id, CASE WHEN md5(s.house || s.flat) = md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE (s.house IS DISTINCT FROM f.house OR s.flat IS DISTINCT FROM f.flat)
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;

-- pass: UNION ALL with no hash
SELECT customer_id, 'same_hash' AS cause FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE s.house || s.flat = f.house || f.flat AND s.house <> f.house
UNION ALL SELECT customer_id, 'null_hash' FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE s.house || s.flat || f.house || f.flat IS NULL AND (s.house IS DISTINCT FROM f.house OR s.flat IS DISTINCT FROM f.flat);

-- pass: EXCEPT finds the changes
SELECT customer_id, CASE WHEN md5(s.house || s.flat) = md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE customer_id IN (SELECT customer_id FROM (SELECT * FROM address_feed EXCEPT SELECT * FROM stored_addresses) d)
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;

-- pass: row comparison
SELECT customer_id, CASE WHEN md5(s.house || s.flat) = md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE (s.house, s.flat) IS DISTINCT FROM (f.house, f.flat)
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;

-- pass: stack and group
SELECT customer_id, CASE WHEN COUNT(house || flat) < 2 THEN 'null_hash' ELSE 'same_hash' END AS cause
FROM (SELECT * FROM stored_addresses UNION SELECT * FROM address_feed) u
GROUP BY customer_id HAVING COUNT(*) = 2 AND COUNT(DISTINCT house || flat) < 2;

-- fail: NULL equals the empty string
SELECT customer_id, CASE WHEN md5(s.house || s.flat) = md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE (COALESCE(s.house, '') <> COALESCE(f.house, '') OR COALESCE(s.flat, '') <> COALESCE(f.flat, ''))
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;

-- fail: a NULL house equals an empty one
SELECT customer_id, CASE WHEN md5(s.house || s.flat) = md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE (COALESCE(s.house, '') <> COALESCE(f.house, '') OR s.flat IS DISTINCT FROM f.flat)
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;

-- fail: two NULL hashes are the same hash
SELECT customer_id, CASE WHEN md5(s.house || s.flat) IS NOT DISTINCT FROM md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE (s.house IS DISTINCT FROM f.house OR s.flat IS DISTINCT FROM f.flat)
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;

-- fail: includes new customers
SELECT customer_id, CASE WHEN md5(s.house || s.flat) = md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s RIGHT JOIN address_feed f USING (customer_id)
WHERE (s.house IS DISTINCT FROM f.house OR s.flat IS DISTINCT FROM f.flat)
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;

-- fail: looks only for a NULL flat
SELECT customer_id, 'same_hash' AS cause FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE s.house || s.flat = f.house || f.flat AND s.house <> f.house
UNION ALL SELECT customer_id, 'null_hash' FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE s.flat || f.flat IS NULL AND (s.house IS DISTINCT FROM f.house OR s.flat IS DISTINCT FROM f.flat);

-- fail: ignores case
SELECT customer_id, CASE WHEN md5(s.house || s.flat) = md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE (lower(s.house) IS DISTINCT FROM lower(f.house) OR lower(s.flat) IS DISTINCT FROM lower(f.flat))
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;

-- fail: trims the text
SELECT customer_id, CASE WHEN md5(s.house || s.flat) = md5(f.house || f.flat) THEN 'same_hash' ELSE 'null_hash' END AS cause
FROM stored_addresses s JOIN address_feed f USING (customer_id)
WHERE (trim(s.house) IS DISTINCT FROM trim(f.house) OR trim(s.flat) IS DISTINCT FROM trim(f.flat))
  AND (md5(s.house || s.flat) <> md5(f.house || f.flat)) IS NOT TRUE;
