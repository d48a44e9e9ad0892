-- pass: delete and insert
BEGIN;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1;
COMMIT;

-- pass: one MERGE
MERGE INTO daily_sales t USING (SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1) s ON s.order_date = t.sales_date
WHEN MATCHED THEN UPDATE SET paid_orders = n, paid_amount = total
WHEN NOT MATCHED THEN INSERT VALUES (order_date, n, total)
WHEN NOT MATCHED BY SOURCE AND t.sales_date BETWEEN (SELECT first_day FROM run_params) AND (SELECT last_day FROM run_params) THEN DELETE;

-- pass: upsert, then prune
BEGIN;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1
ON CONFLICT (sales_date) DO UPDATE SET paid_orders = excluded.paid_orders, paid_amount = excluded.paid_amount;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day
AND NOT EXISTS (SELECT 1 FROM dw_orders WHERE order_date = sales_date AND status = 'paid');
COMMIT;

-- pass: whole table from a temporary copy
CREATE TEMP TABLE x AS SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1
UNION ALL SELECT d.* FROM daily_sales d, run_params WHERE sales_date NOT BETWEEN first_day AND last_day;
BEGIN;
TRUNCATE daily_sales;
INSERT INTO daily_sales SELECT * FROM x;
COMMIT;

-- pass: windows, START TRANSACTION and END
START TRANSACTION;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
INSERT INTO daily_sales SELECT DISTINCT order_date, count(*) OVER w, sum(coalesce(amount, 0)) OVER w FROM dw_orders, run_params
WHERE status = 'paid' AND order_date >= first_day AND order_date < last_day + 1 WINDOW w AS (PARTITION BY order_date);
END;

-- pass: calendar
BEGIN;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
INSERT INTO daily_sales SELECT d::date, count(*), coalesce(sum(amount), 0)
FROM run_params, generate_series(first_day, last_day, INTERVAL '1 day') g(d) JOIN dw_orders ON order_date = d::date
WHERE status = 'paid' GROUP BY 1;
COMMIT;

-- fail: no transaction
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1;

-- fail: the delete is outside the transaction
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
BEGIN;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1;
COMMIT;

-- fail: no COMMIT
BEGIN;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1;

-- fail: a day of NULL amounts is dropped
BEGIN;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1 HAVING count(amount) > 0;
COMMIT;

-- fail: a day that adds up to 0 is dropped
BEGIN;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1 HAVING sum(amount) > 0 OR sum(amount) IS NULL;
COMMIT;

-- fail: sums distinct amounts
BEGIN;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(DISTINCT amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1;
COMMIT;

-- fail: keeps stale days with no orders at all
BEGIN;
DELETE FROM daily_sales USING run_params WHERE sales_date BETWEEN first_day AND last_day
AND sales_date IN (SELECT order_date FROM dw_orders);
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1;
COMMIT;

-- fail: keeps a stale last day
BEGIN;
DELETE FROM daily_sales USING run_params WHERE sales_date >= first_day AND sales_date < last_day;
INSERT INTO daily_sales SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1
ON CONFLICT (sales_date) DO UPDATE SET paid_orders = excluded.paid_orders, paid_amount = excluded.paid_amount;
COMMIT;

-- fail: updates only when the amount differs
MERGE INTO daily_sales t USING (SELECT order_date, count(*) AS n, coalesce(sum(amount), 0) AS total FROM dw_orders, run_params
WHERE status = 'paid' AND order_date BETWEEN first_day AND last_day GROUP BY 1) s ON s.order_date = t.sales_date
WHEN MATCHED AND paid_amount <> total THEN UPDATE SET paid_orders = n, paid_amount = total
WHEN NOT MATCHED THEN INSERT VALUES (order_date, n, total)
WHEN NOT MATCHED BY SOURCE AND t.sales_date BETWEEN (SELECT first_day FROM run_params) AND (SELECT last_day FROM run_params) THEN DELETE;
