-- pass: FILTER
SELECT paid_on, COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'card'), 0) AS card,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND method = 'cash'), 0) AS cash,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled' AND COALESCE(method, '') NOT IN ('card', 'cash')), 0) AS other,
  COALESCE(SUM(amount) FILTER (WHERE status = 'settled'), 0) AS total
FROM till_payments GROUP BY paid_on ORDER BY paid_on;

-- pass: CASE
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT paid_on, SUM(CASE WHEN m = 'card' THEN a ELSE 0 END) AS card, SUM(CASE WHEN m = 'cash' THEN a ELSE 0 END) AS cash,
  SUM(CASE WHEN m = 'other' THEN a ELSE 0 END) AS other, SUM(a) AS total FROM p GROUP BY 1 ORDER BY 1;

-- pass: pivot through a JSON object
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT paid_on, COALESCE(card, 0) AS card, COALESCE(cash, 0) AS cash, COALESCE(other, 0) AS other,
  COALESCE(card, 0) + COALESCE(cash, 0) + COALESCE(other, 0) AS total
FROM (SELECT paid_on, jsonb_object_agg(m, a) AS sums FROM (SELECT paid_on, m, SUM(a) AS a FROM p GROUP BY 1, 2) s GROUP BY 1) j,
  jsonb_to_record(sums) AS r(card numeric, cash numeric, other numeric) ORDER BY 1;

-- pass: windows and DISTINCT
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT DISTINCT paid_on, SUM(a * (m = 'card')::int) OVER w AS card, SUM(a * (m = 'cash')::int) OVER w AS cash,
  SUM(a * (m = 'other')::int) OVER w AS other, SUM(a) OVER w AS total
FROM p WINDOW w AS (PARTITION BY paid_on) ORDER BY 1;

-- pass: LATERAL, with other by subtraction
SELECT paid_on, card, cash, total - card - cash AS other, total FROM (SELECT DISTINCT paid_on FROM till_payments) d,
LATERAL (SELECT COALESCE(SUM(CASE WHEN method = 'card' THEN amount ELSE 0 END), 0) AS card, COALESCE(SUM(CASE WHEN method = 'cash' THEN amount ELSE 0 END), 0) AS cash,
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
SELECT paid_on, SUM(CASE WHEN m = 'card' THEN a ELSE 0 END) AS card, SUM(CASE WHEN m = 'cash' THEN a ELSE 0 END) AS cash,
  SUM(CASE WHEN m = 'other' THEN a ELSE 0 END) AS other, SUM(DISTINCT a) AS total FROM p GROUP BY 1 ORDER BY 1;

-- fail: a total cannot be negative
WITH p AS (SELECT paid_on, CASE WHEN method IN ('card', 'cash') THEN method ELSE 'other' END AS m,
  CASE WHEN status = 'settled' THEN amount ELSE 0 END AS a FROM till_payments)
SELECT paid_on, SUM(CASE WHEN m = 'card' THEN a ELSE 0 END) AS card, SUM(CASE WHEN m = 'cash' THEN a ELSE 0 END) AS cash,
  SUM(CASE WHEN m = 'other' THEN a ELSE 0 END) AS other, GREATEST(SUM(a), 0) AS total FROM p GROUP BY 1 ORDER BY 1;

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
