-- pass: restock, then cancel
BEGIN;
UPDATE inventory i SET available = available + q FROM (SELECT product_id, SUM(quantity) q FROM web_orders
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1) s
WHERE s.product_id = i.product_id;
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);
COMMIT;

-- pass: correlated subquery
BEGIN;
UPDATE inventory i SET available = available + (SELECT COALESCE(SUM(quantity), 0) FROM web_orders o
  WHERE o.product_id = i.product_id AND status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests));
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);
COMMIT;

-- pass: temporary table, cancel first
CREATE TEMP TABLE s AS SELECT product_id, SUM(quantity) q FROM web_orders
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1;
BEGIN;
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);
UPDATE inventory i SET available = available + q FROM s WHERE s.product_id = i.product_id;
COMMIT;

-- pass: two MERGEs
BEGIN;
MERGE INTO inventory i USING (SELECT product_id, SUM(quantity) q FROM web_orders
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1) s
ON s.product_id = i.product_id WHEN MATCHED THEN UPDATE SET available = available + q;
MERGE INTO web_orders o USING (SELECT DISTINCT order_id FROM cancel_requests) r ON r.order_id = o.order_id
WHEN MATCHED AND status IN ('pending', 'paid') THEN UPDATE SET status = 'cancelled';
COMMIT;

-- pass: upsert of the stock
BEGIN;
INSERT INTO inventory SELECT product_id, SUM(quantity) q FROM web_orders
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1
ON CONFLICT (product_id) DO UPDATE SET available = inventory.available + excluded.available;
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);
COMMIT;

-- fail: no transaction
UPDATE inventory i SET available = available + q FROM (SELECT product_id, SUM(quantity) q FROM web_orders
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1) s
WHERE s.product_id = i.product_id;
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);

-- fail: SUM DISTINCT
BEGIN;
UPDATE inventory i SET available = available + q FROM (SELECT product_id, SUM(DISTINCT quantity) q FROM web_orders
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1) s
WHERE s.product_id = i.product_id;
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);
COMMIT;

-- fail: cancels before it restocks
BEGIN;
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);
UPDATE inventory i SET available = available + q FROM (SELECT product_id, SUM(quantity) q FROM web_orders
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1) s
WHERE s.product_id = i.product_id;
COMMIT;

-- fail: restocks cancelled orders
BEGIN;
UPDATE inventory i SET available = available + q FROM (SELECT product_id, SUM(quantity) q FROM web_orders
  WHERE status <> 'shipped' AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1) s
WHERE s.product_id = i.product_id;
UPDATE web_orders SET status = 'cancelled' WHERE status <> 'shipped' AND order_id IN (SELECT order_id FROM cancel_requests);
COMMIT;

-- fail: one order per product
BEGIN;
UPDATE inventory i SET available = available + q FROM (SELECT product_id, MAX(quantity) q FROM web_orders
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1) s
WHERE s.product_id = i.product_id;
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);
COMMIT;

-- fail: repeated requests restock twice
BEGIN;
UPDATE inventory i SET available = available + q FROM (SELECT product_id, SUM(quantity) q FROM web_orders JOIN cancel_requests USING (order_id)
  WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests) GROUP BY 1) s
WHERE s.product_id = i.product_id;
UPDATE web_orders SET status = 'cancelled' WHERE status IN ('pending', 'paid') AND order_id IN (SELECT order_id FROM cancel_requests);
COMMIT;
