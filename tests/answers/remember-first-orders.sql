-- pass: ON CONFLICT
INSERT INTO first_orders SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_date, order_id
ON CONFLICT (customer_id) DO UPDATE SET order_id = EXCLUDED.order_id, order_date = EXCLUDED.order_date
WHERE (EXCLUDED.order_date, EXCLUDED.order_id) < (first_orders.order_date, first_orders.order_id);

-- pass: MERGE
MERGE INTO first_orders f USING (SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_date, order_id) b ON f.customer_id = b.customer_id
WHEN MATCHED AND (b.order_date, b.order_id) < (f.order_date, f.order_id) THEN UPDATE SET order_id = b.order_id, order_date = b.order_date
WHEN NOT MATCHED THEN INSERT VALUES (b.customer_id, b.order_id, b.order_date);

-- pass: UPDATE and INSERT
CREATE TEMP TABLE b AS SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_date, order_id;
UPDATE first_orders f SET order_id = b.order_id, order_date = b.order_date FROM b
WHERE b.customer_id = f.customer_id AND (b.order_date, b.order_id) < (f.order_date, f.order_id);
INSERT INTO first_orders SELECT * FROM b WHERE customer_id NOT IN (SELECT customer_id FROM first_orders);

-- pass: rebuild in a transaction
BEGIN;
CREATE TEMP TABLE u AS SELECT * FROM first_orders UNION SELECT customer_id, order_id, order_date FROM order_batch WHERE customer_id IS NOT NULL;
DELETE FROM first_orders;
INSERT INTO first_orders SELECT * FROM u WHERE NOT EXISTS (SELECT 1 FROM u x
  WHERE x.customer_id = u.customer_id AND (x.order_date, x.order_id) < (u.order_date, u.order_id));
DROP TABLE u;
COMMIT;

-- pass: DELETE the beaten rows, then INSERT
DELETE FROM first_orders f USING order_batch b
WHERE b.customer_id = f.customer_id AND (b.order_date, b.order_id) < (f.order_date, f.order_id);
INSERT INTO first_orders SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_date, order_id ON CONFLICT DO NOTHING;

-- fail: a tie keeps the stored order
INSERT INTO first_orders SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_date, order_id
ON CONFLICT (customer_id) DO UPDATE SET order_id = EXCLUDED.order_id, order_date = EXCLUDED.order_date
WHERE EXCLUDED.order_date < first_orders.order_date;

-- fail: a tie takes the batch order
INSERT INTO first_orders SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_date, order_id
ON CONFLICT (customer_id) DO UPDATE SET order_id = EXCLUDED.order_id, order_date = EXCLUDED.order_date
WHERE EXCLUDED.order_date <= first_orders.order_date;

-- fail: LEAST of each column
INSERT INTO first_orders SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_date, order_id
ON CONFLICT (customer_id) DO UPDATE SET order_id = LEAST(EXCLUDED.order_id, first_orders.order_id), order_date = EXCLUDED.order_date
WHERE (EXCLUDED.order_date, EXCLUDED.order_id) < (first_orders.order_date, first_orders.order_id);

-- fail: no tie-break in the batch
INSERT INTO first_orders SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_date
ON CONFLICT (customer_id) DO UPDATE SET order_id = EXCLUDED.order_id, order_date = EXCLUDED.order_date
WHERE (EXCLUDED.order_date, EXCLUDED.order_id) < (first_orders.order_date, first_orders.order_id);

-- fail: lowest id in the batch
INSERT INTO first_orders SELECT DISTINCT ON (customer_id) customer_id, order_id, order_date FROM order_batch
  WHERE customer_id IS NOT NULL ORDER BY customer_id, order_id
ON CONFLICT (customer_id) DO UPDATE SET order_id = EXCLUDED.order_id, order_date = EXCLUDED.order_date
WHERE (EXCLUDED.order_date, EXCLUDED.order_id) < (first_orders.order_date, first_orders.order_id);

-- fail: MIN of each column in the batch
INSERT INTO first_orders SELECT customer_id, MIN(order_id), MIN(order_date) FROM order_batch WHERE customer_id IS NOT NULL GROUP BY 1
ON CONFLICT (customer_id) DO UPDATE SET order_id = EXCLUDED.order_id, order_date = EXCLUDED.order_date
WHERE (EXCLUDED.order_date, EXCLUDED.order_id) < (first_orders.order_date, first_orders.order_id);
