-- pass: range join
SELECT order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND order_date >= valid_from AND order_date < valid_to ORDER BY order_id;

-- pass: join on the latest start
SELECT order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND d.valid_from = (
  SELECT max(valid_from) FROM dim_customer v WHERE v.customer_id = o.customer_id AND v.valid_from <= o.order_date) ORDER BY order_id;

-- pass: LATERAL
SELECT order_id, customer_key, country FROM dw_orders o LEFT JOIN LATERAL (
  SELECT * FROM dim_customer d WHERE d.customer_id = o.customer_id AND valid_from <= order_date ORDER BY valid_from DESC LIMIT 1) v ON true ORDER BY 1;

-- pass: DISTINCT ON
SELECT DISTINCT ON (order_id) order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND valid_from <= order_date ORDER BY order_id, valid_from DESC;

-- pass: matches, then the rest
WITH m AS (SELECT order_id, customer_key, country FROM dw_orders JOIN dim_customer USING (customer_id)
  WHERE order_date BETWEEN valid_from AND valid_to - 1)
SELECT * FROM m UNION ALL SELECT order_id, NULL, NULL FROM dw_orders WHERE order_id NOT IN (SELECT order_id FROM m) ORDER BY 1;

-- fail: the end is included
SELECT order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND order_date >= valid_from AND order_date <= valid_to ORDER BY order_id;

-- fail: the day before a move is lost
SELECT order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND order_date >= valid_from AND order_date < valid_to - 1 ORDER BY order_id;

-- fail: the highest key is taken for the latest
SELECT DISTINCT ON (order_id) order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND valid_from <= order_date ORDER BY order_id, customer_key DESC;

-- fail: no order
SELECT order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND order_date >= valid_from AND order_date < valid_to;

-- fail: ordered by date
SELECT order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND order_date >= valid_from AND order_date < valid_to ORDER BY order_date, order_id;

-- fail: a NULL country falls back to an earlier one
SELECT DISTINCT ON (order_id) order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = o.customer_id AND valid_from <= order_date ORDER BY order_id, country IS NULL, valid_from DESC;

-- fail: a NULL customer counts as 0
SELECT order_id, customer_key, country FROM dw_orders o LEFT JOIN dim_customer d
ON d.customer_id = coalesce(o.customer_id, 0) AND order_date >= valid_from AND order_date < valid_to ORDER BY order_id;
