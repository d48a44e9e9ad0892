-- pass: FILTER
SELECT paid_on, COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'card'), 0) AS card,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'cash'), 0) AS cash,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND COALESCE(method, '') NOT IN ('card', 'cash')), 0) AS other,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled'), 0) AS total
FROM till_payments GROUP BY paid_on ORDER BY paid_on;

-- pass: CASE
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT paid_on, SUM(IF(m = 'card', a, 0)) AS card, SUM(IF(m = 'cash', a, 0)) AS cash,
  SUM(IF(m = 'other', a, 0)) AS other, SUM(a) AS total FROM p GROUP BY 1 ORDER BY 1;

-- pass: PIVOT
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT paid_on, IFNULL(card, 0) AS card, IFNULL(cash, 0) AS cash, IFNULL(other, 0) AS other,
  IFNULL(card, 0) + IFNULL(cash, 0) + IFNULL(other, 0) AS total
FROM p PIVOT (SUM(a) FOR m IN ('card', 'cash', 'other')) ORDER BY 1;

-- pass: windows and DISTINCT
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT DISTINCT paid_on, SUM(a * (m = 'card')::int) OVER w AS card, SUM(a * (m = 'cash')::int) OVER w AS cash,
  SUM(a * (m = 'other')::int) OVER w AS other, SUM(a) OVER w AS total
FROM p WINDOW w AS (PARTITION BY paid_on) ORDER BY 1;

-- pass: LATERAL, with other by subtraction
SELECT paid_on, card, cash, total - card - cash AS other, total FROM (SELECT DISTINCT paid_on FROM till_payments) d,
LATERAL (SELECT COALESCE(SUM(IF(method = 'card', amount, 0)), 0) AS card, COALESCE(SUM(IF(method = 'cash', amount, 0)), 0) AS cash,
  COALESCE(SUM(amount), 0) AS total FROM till_payments p WHERE p.paid_on = d.paid_on AND status = 'settled') s ORDER BY 1;

-- fail: no ORDER BY
SELECT paid_on, COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'card'), 0) AS card,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'cash'), 0) AS cash,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND COALESCE(method, '') NOT IN ('card', 'cash')), 0) AS other,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled'), 0) AS total
FROM till_payments GROUP BY paid_on;

-- fail: forgets transfers
SELECT paid_on, COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'card'), 0) AS card,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'cash'), 0) AS cash,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND COALESCE(method, 'voucher') = 'voucher'), 0) AS other,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled'), 0) AS total
FROM till_payments GROUP BY paid_on ORDER BY paid_on;

-- fail: SUM DISTINCT
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT paid_on, SUM(IF(m = 'card', a, 0)) AS card, SUM(IF(m = 'cash', a, 0)) AS cash,
  SUM(IF(m = 'other', a, 0)) AS other, SUM(DISTINCT a) AS total FROM p GROUP BY 1 ORDER BY 1;

-- fail: a total cannot be negative
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT paid_on, SUM(IF(m = 'card', a, 0)) AS card, SUM(IF(m = 'cash', a, 0)) AS cash,
  SUM(IF(m = 'other', a, 0)) AS other, GREATEST(SUM(a), 0) AS total FROM p GROUP BY 1 ORDER BY 1;

-- fail: failed cash counts
SELECT paid_on, COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'card'), 0) AS card,
  COALESCE(SUM(amount) FILTER (WHERE method = 'cash'), 0) AS cash,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND COALESCE(method, '') NOT IN ('card', 'cash')), 0) AS other,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled'), 0) AS total
FROM till_payments GROUP BY paid_on ORDER BY paid_on;

-- fail: failed NULL methods count
SELECT paid_on, COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'card'), 0) AS card,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'cash'), 0) AS cash,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method NOT IN ('card', 'cash') OR method IS NULL), 0) AS other,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled'), 0) AS total
FROM till_payments GROUP BY paid_on ORDER BY paid_on;
