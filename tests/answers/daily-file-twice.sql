-- pass: RANK
BEGIN;
DELETE FROM till_sales WHERE sales_date IN (SELECT sales_date FROM till_stage);
INSERT INTO till_sales SELECT sales_date, product_id, quantity FROM (
  SELECT *, RANK() OVER (PARTITION BY sales_date ORDER BY delivery_id DESC) AS place FROM till_stage) r WHERE place = 1;
COMMIT;

-- pass: a delivery belongs to one day
BEGIN;
DELETE FROM till_sales WHERE sales_date IN (SELECT sales_date FROM till_stage);
INSERT INTO till_sales SELECT sales_date, product_id, quantity FROM till_stage s
WHERE delivery_id IN (SELECT MAX(delivery_id) FROM till_stage GROUP BY sales_date);
COMMIT;

-- pass: USING and NOT EXISTS
BEGIN;
DELETE FROM till_sales t USING till_stage s WHERE s.sales_date = t.sales_date;
INSERT INTO till_sales SELECT sales_date, product_id, quantity FROM till_stage s
WHERE NOT EXISTS (SELECT 1 FROM till_stage n WHERE n.sales_date = s.sales_date AND n.delivery_id > s.delivery_id);
COMMIT;

-- pass: rebuild from a temporary table
CREATE TEMP TABLE n AS SELECT * FROM till_sales WHERE sales_date NOT IN (SELECT sales_date FROM till_stage)
UNION ALL SELECT sales_date, product_id, quantity FROM (
  SELECT *, RANK() OVER (PARTITION BY sales_date ORDER BY delivery_id DESC) AS place FROM till_stage) r WHERE place = 1;
BEGIN;
TRUNCATE till_sales;
INSERT INTO till_sales SELECT * FROM n;
COMMIT;

-- pass: one MERGE with no transaction
MERGE INTO till_sales t USING (
  SELECT DISTINCT sales_date AS gone, NULL::date AS d, NULL::int AS p, NULL::int AS q FROM till_stage
  UNION ALL SELECT NULL, sales_date, product_id, quantity FROM (
    SELECT *, RANK() OVER (PARTITION BY sales_date ORDER BY delivery_id DESC) AS place FROM till_stage) r WHERE place = 1) s ON t.sales_date = s.gone
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND s.gone IS NULL THEN INSERT VALUES (s.d, s.p, s.q);

-- fail: no transaction
DELETE FROM till_sales WHERE sales_date IN (SELECT sales_date FROM till_stage);
INSERT INTO till_sales SELECT sales_date, product_id, quantity FROM (
  SELECT *, RANK() OVER (PARTITION BY sales_date ORDER BY delivery_id DESC) AS place FROM till_stage) r WHERE place = 1;

-- fail: DISTINCT lines
BEGIN;
DELETE FROM till_sales WHERE sales_date IN (SELECT sales_date FROM till_stage);
INSERT INTO till_sales SELECT DISTINCT sales_date, product_id, quantity FROM till_stage s
WHERE delivery_id IN (SELECT MAX(delivery_id) FROM till_stage GROUP BY sales_date);
COMMIT;

-- fail: deletes a range of days
BEGIN;
DELETE FROM till_sales WHERE sales_date BETWEEN (SELECT MIN(sales_date) FROM till_stage) AND (SELECT MAX(sales_date) FROM till_stage);
INSERT INTO till_sales SELECT sales_date, product_id, quantity FROM (
  SELECT *, RANK() OVER (PARTITION BY sales_date ORDER BY delivery_id DESC) AS place FROM till_stage) r WHERE place = 1;
COMMIT;

-- fail: latest file per product
BEGIN;
DELETE FROM till_sales WHERE sales_date IN (SELECT sales_date FROM till_stage);
INSERT INTO till_sales SELECT sales_date, product_id, quantity FROM (
  SELECT *, RANK() OVER (PARTITION BY sales_date, product_id ORDER BY delivery_id DESC) AS place FROM till_stage) r WHERE place = 1;
COMMIT;

-- fail: keeps products that left the file
BEGIN;
DELETE FROM till_sales WHERE (sales_date, product_id) IN (SELECT sales_date, product_id FROM till_stage);
INSERT INTO till_sales SELECT sales_date, product_id, quantity FROM (
  SELECT *, RANK() OVER (PARTITION BY sales_date ORDER BY delivery_id DESC) AS place FROM till_stage) r WHERE place = 1;
COMMIT;

-- fail: delivery ids compared as text
BEGIN;
DELETE FROM till_sales WHERE sales_date IN (SELECT sales_date FROM till_stage);
INSERT INTO till_sales SELECT sales_date, product_id, quantity FROM (
  SELECT *, RANK() OVER (PARTITION BY sales_date ORDER BY delivery_id::text DESC) AS place FROM till_stage) r WHERE place = 1;
COMMIT;
