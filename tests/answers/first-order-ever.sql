-- pass: ROW_NUMBER
SELECT order_id, customer_id, n = 1 AS is_first
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY order_date, order_id) AS n FROM orders) o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- pass: NOT EXISTS
SELECT order_id, customer_id, NOT EXISTS (SELECT 1 FROM orders x WHERE x.customer_id = o.customer_id
  AND (x.order_date, x.order_id) < (o.order_date, o.order_id)) AS is_first FROM orders o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- pass: IN a DISTINCT ON
SELECT order_id, customer_id, order_id IN (SELECT DISTINCT ON (customer_id) order_id FROM orders ORDER BY customer_id, order_date, order_id) AS is_first
FROM orders o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- pass: self-join and count
SELECT o.order_id, o.customer_id, COUNT(x.order_id) = 0 AS is_first FROM run_params CROSS JOIN orders o
LEFT JOIN orders x ON x.customer_id = o.customer_id AND (x.order_date < o.order_date OR x.order_date = o.order_date AND x.order_id < o.order_id)
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end GROUP BY 1, 2;

-- pass: first in the batch and unseen before
SELECT order_id, customer_id, LAG(order_id) OVER (PARTITION BY customer_id ORDER BY order_date, order_id) IS NULL
  AND customer_id NOT IN (SELECT customer_id FROM orders WHERE order_date < batch_start AND customer_id IS NOT NULL) AS is_first
FROM orders o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- fail: ordered by id alone
SELECT order_id, customer_id, n = 1 AS is_first
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY order_id) AS n FROM orders) o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- fail: no tie-break
SELECT order_id, customer_id, n = 1 AS is_first
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY order_date) AS n FROM orders) o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- fail: NOT IN meets a guest
SELECT order_id, customer_id, LAG(order_id) OVER (PARTITION BY customer_id ORDER BY order_date, order_id) IS NULL
  AND customer_id NOT IN (SELECT customer_id FROM orders WHERE order_date < batch_start) AS is_first
FROM orders o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- fail: looks back one year
SELECT order_id, customer_id, NOT EXISTS (SELECT 1 FROM orders x WHERE x.customer_id = o.customer_id AND x.order_date >= batch_start - 366
  AND (x.order_date, x.order_id) < (o.order_date, o.order_id)) AS is_first FROM orders o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- fail: looks back 90 days
SELECT order_id, customer_id, NOT EXISTS (SELECT 1 FROM orders x WHERE x.customer_id = o.customer_id AND x.order_date >= batch_start - 90
  AND (x.order_date, x.order_id) < (o.order_date, o.order_id)) AS is_first FROM orders o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_end;

-- fail: one-day batch
SELECT order_id, customer_id, n = 1 AS is_first
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY order_date, order_id) AS n FROM orders) o, run_params
WHERE o.customer_id IS NOT NULL AND o.order_date >= batch_start AND o.order_date < batch_start + 1;
