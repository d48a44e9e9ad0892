# A small shop in January 2026. The nightly load failed on the 27th, and
# its batch is still waiting in the staging tables.
engine: postgres
schema: schema.sql
rows:
  dw_orders: dw_orders.csv
  src_orders: src_orders.csv
  clean_stage: clean_stage.csv
  orders_stage: orders_stage.csv
  dw_customers: dw_customers.csv
  customers_stage: customers_stage.csv
  load_log: load_log.csv
  daily_sales: daily_sales.csv
  dim_customer: dim_customer.csv
  customer_changes: customer_changes.csv

assume:
  # A version lasts at least a day, and is current exactly when it is
  # open-ended.
  - |
    SELECT * FROM dim_customer
    WHERE valid_from >= valid_to
       OR is_current <> (valid_to = DATE '9999-12-31')
  # A version ends where the next begins, and the last is open-ended.
  - |
    SELECT * FROM dim_customer
    WHERE customer_key IN (
      SELECT customer_key
      FROM (
        SELECT customer_key, valid_to,
               LEAD(valid_from, 1, DATE '9999-12-31') OVER (
                 PARTITION BY customer_id
                 ORDER BY valid_from, customer_key
               ) AS next_from
        FROM dim_customer
      ) AS chained
      WHERE valid_to <> next_from
    )
  # A change has a real date, later than the start of every version.
  - |
    SELECT c.* FROM customer_changes AS c
    WHERE c.changed_on >= DATE '9999-12-31'
       OR EXISTS (
         SELECT 1 FROM dim_customer AS d
         WHERE d.customer_id = c.customer_id
           AND d.valid_from >= c.changed_on
       )

repair: |
  -- Nothing happens in the year that stands for "no end yet".
  DELETE FROM dim_customer WHERE valid_from >= DATE '9999-01-01';
  DELETE FROM customer_changes WHERE changed_on >= DATE '9999-01-01';

  -- Push each version just far enough to start after the one before
  -- it, so that rows which share a date all survive. Then chain them.
  UPDATE dim_customer AS d
  SET valid_from = chained.starts,
      valid_to = COALESCE(chained.ends, DATE '9999-12-31'),
      is_current = chained.ends IS NULL
  FROM (
    SELECT customer_key, starts,
           LEAD(starts) OVER (
             PARTITION BY customer_id ORDER BY starts
           ) AS ends
    FROM (
      SELECT customer_key, customer_id,
             MAX(valid_from - n) OVER (
               PARTITION BY customer_id ORDER BY n
             ) + n AS starts
      FROM (
        SELECT customer_key, customer_id, valid_from,
               CAST(ROW_NUMBER() OVER (
                 PARTITION BY customer_id
                 ORDER BY valid_from, customer_key
               ) AS INTEGER) AS n
        FROM dim_customer
      ) AS numbered
    ) AS spread
  ) AS chained
  WHERE chained.customer_key = d.customer_key;

  -- Move a change that comes too early to the first day it could be.
  UPDATE customer_changes AS c
  SET changed_on = d.valid_from + 1
  FROM dim_customer AS d
  WHERE d.customer_id = c.customer_id
    AND d.is_current
    AND c.changed_on <= d.valid_from;
