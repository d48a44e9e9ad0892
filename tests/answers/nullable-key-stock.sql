-- pass: MERGE
MERGE INTO stock_levels l USING stock_counts c ON c.product_id = l.product_id AND c.size IS NOT DISTINCT FROM l.size
WHEN MATCHED THEN UPDATE SET quantity = c.quantity
WHEN NOT MATCHED THEN INSERT VALUES (c.product_id, c.size, c.quantity);

-- pass: UPDATE and INSERT
UPDATE stock_levels l SET quantity = c.quantity FROM stock_counts c WHERE c.product_id = l.product_id AND c.size IS NOT DISTINCT FROM l.size;
INSERT INTO stock_levels SELECT * FROM stock_counts c
WHERE NOT EXISTS (SELECT 1 FROM stock_levels l WHERE c.product_id = l.product_id AND c.size IS NOT DISTINCT FROM l.size);

-- pass: DELETE and INSERT with a sentinel
DELETE FROM stock_levels l USING stock_counts c
WHERE c.product_id = l.product_id AND COALESCE(c.size, '') = COALESCE(l.size, '');
INSERT INTO stock_levels SELECT * FROM stock_counts;

-- pass: correlated UPDATE and EXCEPT
UPDATE stock_levels l SET quantity = COALESCE((SELECT c.quantity FROM stock_counts c
  WHERE c.product_id = l.product_id AND c.size IS NOT DISTINCT FROM l.size), quantity);
INSERT INTO stock_levels SELECT * FROM stock_counts EXCEPT SELECT * FROM stock_levels;

-- pass: rebuild from a temporary table
CREATE TEMP TABLE n AS SELECT DISTINCT ON (product_id, size) product_id, size, quantity
FROM (SELECT *, 0 AS k FROM stock_counts UNION ALL SELECT *, 1 FROM stock_levels) u ORDER BY product_id, size, k;
DELETE FROM stock_levels;
INSERT INTO stock_levels SELECT * FROM n;

-- pass: clear the NULL keys, then ON CONFLICT
DELETE FROM stock_levels WHERE size IS NULL AND product_id IN (SELECT product_id FROM stock_counts WHERE size IS NULL);
INSERT INTO stock_levels SELECT * FROM stock_counts
ON CONFLICT (product_id, size) DO UPDATE SET quantity = excluded.quantity;

-- fail: plain equality
MERGE INTO stock_levels l USING stock_counts c ON c.product_id = l.product_id AND c.size = l.size
WHEN MATCHED THEN UPDATE SET quantity = c.quantity
WHEN NOT MATCHED THEN INSERT VALUES (c.product_id, c.size, c.quantity);

-- fail: a real size is the sentinel
DELETE FROM stock_levels l USING stock_counts c
WHERE c.product_id = l.product_id AND COALESCE(c.size, 'L') = COALESCE(l.size, 'L');
INSERT INTO stock_levels SELECT * FROM stock_counts;

-- fail: clears a NULL size that was not counted
DELETE FROM stock_levels WHERE size IS NULL AND product_id IN (SELECT product_id FROM stock_counts);
INSERT INTO stock_levels SELECT * FROM stock_counts
ON CONFLICT (product_id, size) DO UPDATE SET quantity = excluded.quantity;

-- fail: a NULL count matches any size
DELETE FROM stock_levels l USING stock_counts c
WHERE c.product_id = l.product_id AND (c.size = l.size OR c.size IS NULL);
INSERT INTO stock_levels SELECT * FROM stock_counts;

-- fail: does not insert a count of 0
MERGE INTO stock_levels l USING stock_counts c ON c.product_id = l.product_id AND c.size IS NOT DISTINCT FROM l.size
WHEN MATCHED THEN UPDATE SET quantity = c.quantity
WHEN NOT MATCHED AND c.quantity > 0 THEN INSERT VALUES (c.product_id, c.size, c.quantity);

-- fail: only lowers stock
MERGE INTO stock_levels l USING stock_counts c ON c.product_id = l.product_id AND c.size IS NOT DISTINCT FROM l.size
WHEN MATCHED AND c.quantity < l.quantity THEN UPDATE SET quantity = c.quantity
WHEN NOT MATCHED THEN INSERT VALUES (c.product_id, c.size, c.quantity);
