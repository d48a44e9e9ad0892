-- pass: ON CONFLICT and NOT EXISTS
BEGIN;
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0 ON CONFLICT DO NOTHING;
INSERT INTO line_errors (line_id, reason) SELECT line_id, reason FROM (
  SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines) r
WHERE reason IS NOT NULL AND NOT EXISTS (SELECT 1 FROM line_errors e WHERE e.line_id = r.line_id AND e.reason = r.reason);
COMMIT;

-- pass: temporary table and EXCEPT
CREATE TEMP TABLE r AS SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines;
BEGIN;
INSERT INTO line_errors (line_id, reason) SELECT line_id, reason FROM r WHERE reason IS NOT NULL
EXCEPT SELECT line_id, reason FROM line_errors;
INSERT INTO fact_lines SELECT line_id, order_id, customer_id, quantity, unit_price FROM r
WHERE reason IS NULL AND line_id NOT IN (SELECT line_id FROM fact_lines);
COMMIT;

-- pass: two MERGEs
BEGIN;
MERGE INTO fact_lines f USING raw_lines r ON f.line_id = r.line_id
WHEN NOT MATCHED AND r.order_id IS NOT NULL AND r.quantity > 0 AND r.unit_price >= 0
THEN INSERT VALUES (r.line_id, r.order_id, r.customer_id, r.quantity, r.unit_price);
MERGE INTO line_errors e USING (SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines) r
ON e.line_id = r.line_id AND e.reason = r.reason
WHEN NOT MATCHED AND r.reason IS NOT NULL THEN INSERT (line_id, reason) VALUES (r.line_id, r.reason);
COMMIT;

-- pass: one INSERT for each reason
BEGIN;
INSERT INTO line_errors (line_id, reason) SELECT line_id, 'bad_price' FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND (unit_price >= 0) IS NOT TRUE
  AND line_id NOT IN (SELECT line_id FROM line_errors WHERE reason = 'bad_price');
INSERT INTO line_errors (line_id, reason) SELECT line_id, 'bad_quantity' FROM raw_lines
WHERE order_id IS NOT NULL AND (quantity > 0) IS NOT TRUE
  AND line_id NOT IN (SELECT line_id FROM line_errors WHERE reason = 'bad_quantity');
INSERT INTO line_errors (line_id, reason) SELECT line_id, 'no_order' FROM raw_lines
WHERE order_id IS NULL
  AND line_id NOT IN (SELECT line_id FROM line_errors WHERE reason = 'no_order');
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0 ON CONFLICT DO NOTHING;
COMMIT;

-- pass: temporary view and LEFT JOIN
BEGIN;
CREATE TEMP VIEW r AS SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines;
INSERT INTO line_errors (line_id, reason) SELECT r.line_id, r.reason FROM r LEFT JOIN line_errors e USING (line_id, reason)
WHERE r.reason IS NOT NULL AND e.error_id IS NULL ORDER BY 1 DESC;
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0 ON CONFLICT DO NOTHING;
COMMIT;

-- fail: two transactions
BEGIN;
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0 ON CONFLICT DO NOTHING;
COMMIT;
BEGIN;
INSERT INTO line_errors (line_id, reason) SELECT line_id, reason FROM (
  SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines) r
WHERE reason IS NOT NULL AND NOT EXISTS (SELECT 1 FROM line_errors e WHERE e.line_id = r.line_id AND e.reason = r.reason);
COMMIT;

-- fail: one error per line
BEGIN;
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0 ON CONFLICT DO NOTHING;
INSERT INTO line_errors (line_id, reason) SELECT line_id, reason FROM (
  SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines) r
WHERE reason IS NOT NULL AND NOT EXISTS (SELECT 1 FROM line_errors e WHERE e.line_id = r.line_id);
COMMIT;

-- fail: overwrites loaded lines
BEGIN;
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0
ON CONFLICT (line_id) DO UPDATE SET order_id = excluded.order_id, customer_id = excluded.customer_id,
  quantity = excluded.quantity, unit_price = excluded.unit_price;
INSERT INTO line_errors (line_id, reason) SELECT line_id, reason FROM (
  SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines) r
WHERE reason IS NOT NULL AND NOT EXISTS (SELECT 1 FROM line_errors e WHERE e.line_id = r.line_id AND e.reason = r.reason);
COMMIT;

-- fail: does not log a loaded line
BEGIN;
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0 ON CONFLICT DO NOTHING;
INSERT INTO line_errors (line_id, reason) SELECT line_id, reason FROM (
  SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines) r
WHERE line_id NOT IN (SELECT line_id FROM fact_lines) AND reason IS NOT NULL AND NOT EXISTS (SELECT 1 FROM line_errors e WHERE e.line_id = r.line_id AND e.reason = r.reason);
COMMIT;

-- fail: does not log a NULL quantity
BEGIN;
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0 ON CONFLICT DO NOTHING;
INSERT INTO line_errors (line_id, reason) SELECT line_id, reason FROM (
  SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN quantity <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines) r
WHERE reason IS NOT NULL AND NOT EXISTS (SELECT 1 FROM line_errors e WHERE e.line_id = r.line_id AND e.reason = r.reason);
COMMIT;

-- fail: checks only the last logged reason
BEGIN;
INSERT INTO fact_lines SELECT * FROM raw_lines
WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0 ON CONFLICT DO NOTHING;
INSERT INTO line_errors (line_id, reason) SELECT line_id, reason FROM (
  SELECT *, CASE WHEN order_id IS NULL THEN 'no_order' WHEN COALESCE(quantity, 0) <= 0 THEN 'bad_quantity'
  WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price' END AS reason FROM raw_lines) r
WHERE reason IS NOT NULL AND NOT EXISTS (SELECT 1 FROM line_errors e WHERE e.line_id = r.line_id AND e.reason = r.reason
  AND e.error_id = (SELECT MAX(error_id) FROM line_errors x WHERE x.line_id = e.line_id));
COMMIT;
