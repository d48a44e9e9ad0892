format: 1
title: Warehouse loads
position: 1
dataset: shop

intro: |
  You look after the warehouse of a small shop. It is 27 January 2026,
  last night's load failed, and somebody is about to press "retry".

  Loads get retried all the time, so ask one question of every load:
  **what if it runs twice?** A load that leaves the same rows after two
  runs as after one is *idempotent*.

  ## The tables

  - `src_orders` is the shop's own data.
  - `orders_stage` is the batch as it landed, and `clean_stage` is the
    same batch after cleaning.
  - `dw_orders`, `dw_customers`, `dim_customer` and `daily_sales` are
    the warehouse.
  - `customers_stage` and `customer_changes` hold customer news.
  - `load_log` records how far each run read.

  ## Ten patterns

  Each has an example that you can run on a throw-away copy.

  1. **Choose a strategy.** Append doubles rows on a retry. Full refresh,
     delete-and-insert and upsert do not.
  2. **Clean the stage.** Get to one row per key, by a rule that leaves
     no ties.
  3. **Guard the upsert.** `ON CONFLICT` should take a row only when it
     is newer than the stored one.
  4. **MERGE.** The same decision as a list of cases.
  5. **Carry deletes.** Flag the row (soft) or remove it (hard).
  6. **Work in sets, in a transaction.** Readers see all of a load or
     none of it.
  7. **Read from a watermark**, and look back a little for late rows.
  8. **Build on a date spine**, so that quiet days get a row.
  9. **Handle the past.** Backfill a range by replacing it. Keep a
     customer's history by adding versions (SCD2).
  10. **Reconcile.** Compare source and target after the load.

  ## The labs

  Each lab asks for one `SELECT` that predicts or checks what a load
  would change. Write it in PostgreSQL.

  Your answer is tried on the rows you see, then on other databases that
  the same tables could hold. Expect ties, NULLs and empty tables. The
  task states every rule that you need.

examples:
  - title: Choose a load strategy
    text: |
      **Append** adds whatever arrives. It is the cheapest load, and the
      only one of the four that a retry breaks. Here a batch of five orders
      is appended twice to a table with no key, and ends up as ten.

      The steps show the three strategies that are safe to repeat.
    sql: |
      CREATE TABLE appended AS SELECT * FROM clean_stage;
      INSERT INTO appended SELECT * FROM clean_stage;  -- the retry

      SELECT order_id, COUNT(*) AS copies
      FROM appended
      GROUP BY order_id
      ORDER BY order_id;
    steps:
      - title: Upsert
        text: |
          Insert the new keys and update the known ones. This reads only what
          changed, so it suits a large table with a reliable key. It never
          learns of a delete: order 107 is gone from the shop, but stays here.
        sql: |
          INSERT INTO dw_orders
          SELECT * FROM clean_stage
          ON CONFLICT (order_id) DO UPDATE
          SET customer_id = excluded.customer_id,
              status      = excluded.status,
              amount      = excluded.amount,
              order_date  = excluded.order_date,
              updated_at  = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;

          SELECT order_id, status, amount, updated_at
          FROM dw_orders
          ORDER BY order_id;

      - title: Delete and insert
        text: |
          Replace one slice, usually a range of dates. It needs no key, and it
          picks up deletes inside the slice: order 107 goes. Both statements
          must name exactly the same slice.
        sql: |
          BEGIN;
          DELETE FROM dw_orders WHERE order_date = DATE '2026-01-23';
          INSERT INTO dw_orders
          SELECT * FROM src_orders WHERE order_date = DATE '2026-01-23';
          COMMIT;

          SELECT order_id, status, amount, updated_at
          FROM dw_orders
          ORDER BY order_id;

      - title: Full refresh
        text: |
          Replace everything. Nothing can be missed, and order 108 turns up at
          last. Prefer it for as long as the table is small enough to copy.
        sql: |
          BEGIN;
          DELETE FROM dw_orders;
          INSERT INTO dw_orders SELECT * FROM src_orders;
          COMMIT;

          SELECT order_id, status, amount, updated_at
          FROM dw_orders
          ORDER BY order_id;

  - title: Clean a staging table
    text: |
      A staging table accepts anything, so that a bad row cannot stop a
      batch from landing. Clean it before it meets the warehouse.

      This query numbers the versions of each order, newest first. Look at
      104, whose older version arrived last, and at 109, whose two versions
      share a timestamp. Cleaning keeps the rows numbered 1, and sets aside
      the row with no key.
    sql: |
      SELECT order_id, status, amount, updated_at, load_seq,
             ROW_NUMBER() OVER (
               PARTITION BY order_id
               ORDER BY updated_at DESC, load_seq DESC
             ) AS rn
      FROM orders_stage
      ORDER BY order_id, rn;

  - title: Upsert with a version guard
    text: |
      `ON CONFLICT` turns an insert that meets an existing key into an
      update. `excluded` is the row that could not be inserted.

      The last `WHERE` is the **version guard**. It lets 103 and 104 through
      and keeps out the stale copy of 106. Remove it, and that paid order
      goes back to `pending`.
    sql: |
      SELECT order_id, status, amount, updated_at
      FROM dw_orders
      ORDER BY order_id;

      INSERT INTO dw_orders
      SELECT * FROM clean_stage
      ON CONFLICT (order_id) DO UPDATE
      SET customer_id = excluded.customer_id,
          status      = excluded.status,
          amount      = excluded.amount,
          order_date  = excluded.order_date,
          updated_at  = excluded.updated_at
      WHERE excluded.updated_at > dw_orders.updated_at;

      SELECT order_id, status, amount, updated_at
      FROM dw_orders
      ORDER BY order_id;
    steps:
      - title: Run it once
        text: |
          Order 109 is inserted. Orders 103 and 104 are updated.
        sql: |
          INSERT INTO dw_orders
          SELECT * FROM clean_stage
          ON CONFLICT (order_id) DO UPDATE
          SET customer_id = excluded.customer_id,
              status      = excluded.status,
              amount      = excluded.amount,
              order_date  = excluded.order_date,
              updated_at  = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;

          SELECT order_id, status, amount, updated_at
          FROM dw_orders
          ORDER BY order_id;

      - title: Run it again
        text: |
          No staged row is new or newer any more, so nothing changes.
        sql: |
          INSERT INTO dw_orders
          SELECT * FROM clean_stage
          ON CONFLICT (order_id) DO UPDATE
          SET customer_id = excluded.customer_id,
              status      = excluded.status,
              amount      = excluded.amount,
              order_date  = excluded.order_date,
              updated_at  = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;

          SELECT order_id, status, amount, updated_at
          FROM dw_orders
          ORDER BY order_id;

  - title: MERGE
    text: |
      `MERGE` joins a source to a target and gives each source row to the
      first `WHEN` that fits. A row that fits none is skipped.

      Merge from a clean stage. If two source rows would change one target
      row, PostgreSQL refuses the statement, and some other engines pick one
      of them without telling you.
    sql: |
      MERGE INTO dw_orders AS t
      USING clean_stage AS s ON s.order_id = t.order_id
      WHEN MATCHED AND s.updated_at > t.updated_at THEN
        UPDATE SET customer_id = s.customer_id,
                   status      = s.status,
                   amount      = s.amount,
                   order_date  = s.order_date,
                   updated_at  = s.updated_at
      WHEN NOT MATCHED THEN
        INSERT (order_id, customer_id, status, amount,
                order_date, updated_at)
        VALUES (s.order_id, s.customer_id, s.status, s.amount,
                s.order_date, s.updated_at);

      SELECT order_id, status, amount, updated_at
      FROM dw_orders
      ORDER BY order_id;

  - title: Soft and hard deletes
    text: |
      A deleted row is simply absent from the next batch, just like a row
      that did not change. So the source sends a **tombstone**: a row that
      says "this key is gone".

      A **soft delete** sets a flag. Old orders still find their customer,
      and the delete can be undone. A **hard delete** removes the row. Use
      it when the data must really go, and see what it leaves behind: the
      last query lists orders whose customer no longer exists.
    sql: |
      -- Soft: copy the flag, whichever way it points.
      UPDATE dw_customers AS c
      SET is_deleted = s.is_deleted
      FROM customers_stage AS s
      WHERE s.customer_id = c.customer_id;

      SELECT * FROM dw_customers ORDER BY customer_id;

      -- Hard: remove the flagged rows.
      DELETE FROM dw_customers WHERE is_deleted;

      SELECT o.order_id, o.customer_id
      FROM dw_orders AS o
      WHERE NOT EXISTS (
        SELECT 1 FROM dw_customers AS c
        WHERE c.customer_id = o.customer_id
      )
      ORDER BY o.order_id;

  - title: Set-based statements in a transaction
    text: |
      One `UPDATE` handles every changed row and one `INSERT` every new row.
      No loop is needed, however large the batch.

      The transaction makes them a unit, so a crash between the two leaves
      no half-loaded table. Change `COMMIT` to `ROLLBACK` to see what a
      crash would leave.
    sql: |
      BEGIN;

      UPDATE dw_orders AS t
      SET customer_id = s.customer_id,
          status      = s.status,
          amount      = s.amount,
          order_date  = s.order_date,
          updated_at  = s.updated_at
      FROM clean_stage AS s
      WHERE s.order_id = t.order_id
        AND s.updated_at > t.updated_at;

      INSERT INTO dw_orders
      SELECT s.* FROM clean_stage AS s
      WHERE NOT EXISTS (
        SELECT 1 FROM dw_orders AS t WHERE t.order_id = s.order_id
      );

      COMMIT;

      SELECT order_id, status, amount, updated_at
      FROM dw_orders
      ORDER BY order_id;

  - title: Watermark and lookback
    text: |
      A **watermark** records how far the last good run read, and the next
      run starts there.

      That alone loses rows. Order 108 was stamped 01:55 on the 26th but
      committed after the 02:00 run had read the table. It is behind the
      watermark, and it never reached the warehouse.

      A **lookback** starts each run a little early. It finds 108, and
      rereads 105 and 106, which a guarded upsert will skip.
    sql: |
      SELECT o.order_id, o.updated_at,
             o.updated_at >= l.watermark_at AS from_watermark,
             o.updated_at >= l.watermark_at - INTERVAL '1 day'
               AS with_lookback
      FROM src_orders AS o
      JOIN load_log AS l ON l.run_id = 2  -- the last good run
      ORDER BY o.updated_at, o.order_id;

  - title: A date spine
    text: |
      `GROUP BY` has no row for a day on which nothing happened. A reader
      cannot tell that day from one that was never loaded.

      A **date spine** is a list of all the dates that you want. Start from
      it and left join the facts, and the 24th and 25th show up as zeros.
    sql: |
      SELECT CAST(spine.d AS DATE) AS order_date,
             COUNT(o.order_id) AS orders
      FROM generate_series(
        DATE '2026-01-19', DATE '2026-01-26', INTERVAL '1 day'
      ) AS spine (d)
      LEFT JOIN src_orders AS o ON o.order_date = spine.d
      GROUP BY spine.d
      ORDER BY spine.d;

  - title: Backfill a range
    text: |
      A **backfill** recomputes a stretch of the past. `daily_sales` is out
      of date for the 19th, and has nothing for the 20th or 21st.

      Delete the range and insert it afresh, in one transaction. The dates
      are written out rather than taken from the clock, so a rerun next week
      covers the same days. The 22nd is outside the range and is left alone.
    sql: |
      SELECT * FROM daily_sales ORDER BY sales_date;

      BEGIN;

      DELETE FROM daily_sales
      WHERE sales_date BETWEEN DATE '2026-01-19' AND DATE '2026-01-21';

      INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
      SELECT CAST(spine.d AS DATE),
             COUNT(o.order_id),
             COALESCE(SUM(o.amount), 0)
      FROM generate_series(
        DATE '2026-01-19', DATE '2026-01-21', INTERVAL '1 day'
      ) AS spine (d)
      LEFT JOIN dw_orders AS o
        ON o.order_date = spine.d AND o.status = 'paid'
      GROUP BY spine.d;

      COMMIT;

      SELECT * FROM daily_sales ORDER BY sales_date;

  - title: Keep history with SCD2
    text: |
      A **slowly changing dimension of Type 2** (SCD2) keeps a row for each
      version of a customer. Ours tracks `country`.

      A version is valid from `valid_from` up to, but not including,
      `valid_to`. The current one ends on 9999-12-31. Ana has two versions,
      because she moved from Spain to Portugal.
    sql: |
      SELECT * FROM dim_customer ORDER BY customer_id, valid_from;
      SELECT * FROM customer_changes ORDER BY customer_id;
    steps:
      - title: Close, then open
        text: |
          First close each current version whose country changed. Then open a
          version for everyone in the batch who now has no current one, which
          covers both the changed customers and the new.

          A second run finds nothing to close, and so nothing to open.
        sql: |
          BEGIN;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND c.country IS DISTINCT FROM d.country;

          INSERT INTO dim_customer
            (customer_id, name, country, valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          COMMIT;

          SELECT customer_id, country, valid_from, valid_to, is_current
          FROM dim_customer
          ORDER BY customer_id, valid_from;

      - title: Check its health
        text: |
          Every customer needs exactly one current version, and each version
          must end where the next begins. Run this after every load: all the
          rows should show one current version and no breaks.
        sql: |
          SELECT customer_id,
                 COUNT(*) FILTER (WHERE is_current) AS current_versions,
                 COUNT(*) FILTER (WHERE valid_to <> next_from) AS breaks
          FROM (
            SELECT customer_id, is_current, valid_to,
                   LEAD(valid_from, 1, DATE '9999-12-31') OVER (
                     PARTITION BY customer_id ORDER BY valid_from
                   ) AS next_from
            FROM dim_customer
          ) AS chained
          GROUP BY customer_id
          ORDER BY customer_id;

      - title: Ask "as of"
        text: |
          Join each order to the version that was valid on its date. Ana's
          orders of the 19th stay in Portugal, and that of the 26th is in Spain.

          Use `>=` and `<`. `BETWEEN` would match order 108 to both versions,
          because it was placed on the day of her move.
        sql: |
          SELECT o.order_id, o.order_date, d.name, d.country
          FROM src_orders AS o
          LEFT JOIN dim_customer AS d
            ON d.customer_id = o.customer_id
           AND o.order_date >= d.valid_from
           AND o.order_date < d.valid_to
          ORDER BY o.order_id;

  - title: Reconcile source and target
    text: |
      A load that ends without an error can still be wrong. Row counts and
      totals are a cheap first check, but one missing row and one extra row
      cancel out.

      A `FULL JOIN` on the key names the rows. `IS DISTINCT FROM` treats
      NULL as a value, so it catches order 103, which `<>` would miss.
    sql: |
      SELECT COALESCE(s.order_id, t.order_id) AS order_id,
             CASE
               WHEN t.order_id IS NULL THEN 'missing in target'
               WHEN s.order_id IS NULL THEN 'extra in target'
               ELSE 'values differ'
             END AS problem
      FROM src_orders AS s
      FULL JOIN dw_orders AS t ON t.order_id = s.order_id
      WHERE s.status IS DISTINCT FROM t.status
         OR s.amount IS DISTINCT FROM t.amount
      ORDER BY 1;

labs:
  - id: dedupe-staging
    title: Dedupe staging before merge
    tables: [orders_stage]
    task: |
      Last night's merge failed because `orders_stage` holds some orders
      more than once. Can you cut the batch down to one row per order before
      we retry?

      - Keep the row with the newest `updated_at`.
      - If several share that time, keep the one with the highest
        `load_seq`, which is the one that arrived last.
      - Keep the winning row as it is, NULLs included.
      - Leave out rows whose `order_id` is NULL.

      Return `order_id`, `customer_id`, `status`, `amount`, `order_date` and
      `updated_at`, ordered by `order_id`.
    key: order_id
    version: updated_at
    order_by: [order_id]
    starter: |
      SELECT order_id, customer_id, status, amount, order_date, updated_at
      FROM orders_stage
      ORDER BY order_id;
    solution: |
      SELECT order_id, customer_id, status, amount, order_date, updated_at
      FROM (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY order_id
                 ORDER BY updated_at DESC, load_seq DESC
               ) AS rn
        FROM orders_stage
        WHERE order_id IS NOT NULL
      ) AS ranked
      WHERE rn = 1
      ORDER BY order_id;
    expected: expected/dedupe-staging.csv
    cases:
      - name: zero and negative order ids
        rows:
          orders_stage: |
            order_id,customer_id,status,amount,order_date,updated_at,load_seq
            0,1,paid,10.00,2026-01-26,2026-01-26 09:00:00,1
            -7,2,paid,20.00,2026-01-26,2026-01-26 09:00:00,2
    hints:
      - >-
        Look at orders 104 and 109. For each, which row should win, and which
        column decides it?
      - >-
        `ROW_NUMBER() OVER (PARTITION BY ... ORDER BY ...)` numbers the rows
        of each order. Sort them so that the winner gets 1.
      - >-
        Sort by `updated_at DESC, load_seq DESC`. `WHERE` cannot see a window
        function, so number the rows in a subquery and keep number 1 outside
        it. Remember the NULL keys.
    mistakes:
      - name: kept ties with RANK
        message: >-
          Versions that share the newest timestamp all survive, so the merge
          meets the same order twice and fails again. Let `load_seq` settle
          the tie.
        sql: |
          SELECT order_id, customer_id, status, amount, order_date, updated_at
          FROM (
            SELECT *,
                   RANK() OVER (
                     PARTITION BY order_id
                     ORDER BY updated_at DESC
                   ) AS rn
            FROM orders_stage
            WHERE order_id IS NOT NULL
          ) AS ranked
          WHERE rn = 1
          ORDER BY order_id;
      - name: left ties to chance
        message: >-
          When two versions share a timestamp, nothing says which wins. A
          retry can load a different amount from the same batch. Add
          `load_seq` to the sort.
        sql: |
          SELECT order_id, customer_id, status, amount, order_date, updated_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY order_id
                     ORDER BY updated_at DESC
                   ) AS rn
            FROM orders_stage
            WHERE order_id IS NOT NULL
          ) AS ranked
          WHERE rn = 1
          ORDER BY order_id;
      - name: kept the last row to arrive
        message: >-
          The last row to arrive is not always the newest. A delayed copy
          would turn a paid order back into a pending one. Sort by
          `updated_at` first.
        sql: |
          SELECT order_id, customer_id, status, amount, order_date, updated_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY order_id
                     ORDER BY load_seq DESC
                   ) AS rn
            FROM orders_stage
            WHERE order_id IS NOT NULL
          ) AS ranked
          WHERE rn = 1
          ORDER BY order_id;
      - name: kept a row with no key
        message: >-
          The rows with no `order_id` form a group of their own, and one of
          them gets through. The primary key of the warehouse would reject it,
          and the whole batch with it.
        sql: |
          SELECT order_id, customer_id, status, amount, order_date, updated_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY order_id
                     ORDER BY updated_at DESC, load_seq DESC
                   ) AS rn
            FROM orders_stage
          ) AS ranked
          WHERE rn = 1
          ORDER BY order_id;
      - name: took MAX of each column
        message: >-
          Each `MAX` can come from a different version, so the warehouse would
          store an order that never existed. Choose one whole row.
        sql: |
          SELECT order_id, MAX(customer_id) AS customer_id,
                 MAX(status) AS status, MAX(amount) AS amount,
                 MAX(order_date) AS order_date, MAX(updated_at) AS updated_at
          FROM orders_stage
          WHERE order_id IS NOT NULL
          GROUP BY order_id
          ORDER BY order_id;
    also_right:
      - |
        SELECT DISTINCT ON (order_id)
               order_id, customer_id, status, amount, order_date, updated_at
        FROM orders_stage
        WHERE order_id IS NOT NULL
        ORDER BY order_id, updated_at DESC, load_seq DESC;
      - |
        SELECT order_id, customer_id, status, amount, order_date, updated_at
        FROM orders_stage AS s
        WHERE order_id IS NOT NULL
          AND NOT EXISTS (
            SELECT 1 FROM orders_stage AS b
            WHERE b.order_id = s.order_id
              AND (b.updated_at > s.updated_at
                OR (b.updated_at = s.updated_at AND b.load_seq > s.load_seq))
          )
        ORDER BY order_id;
      - |
        WITH newest AS (
          SELECT order_id, MAX(updated_at) AS updated_at
          FROM orders_stage
          GROUP BY order_id
        )
        SELECT order_id, customer_id, status, amount, order_date, updated_at
        FROM orders_stage
        WHERE load_seq IN (
          SELECT MAX(load_seq)
          FROM orders_stage JOIN newest USING (order_id, updated_at)
          GROUP BY order_id
        )
        ORDER BY 1;
    debrief: |
      A dedupe is repeatable only when its sort leaves no ties. Timestamps
      tie often, so end the sort on a column that is unique.

      The rows that you dropped for having no key still need somebody's
      attention. The next lab reports them.

  - id: key-violations
    title: Detect upsert key violations
    tables: [orders_stage]
    task: |
      I would like to hear about a bad batch before the upsert trips on it.
      Please write a check that lists the keys in `orders_stage` that an
      upsert cannot take.

      - Report each `order_id` that occurs more than once, whether or not
        its rows are identical.
      - Report all the rows with a NULL `order_id` together, as one row,
        even if there is only one of them.
      - A clean or empty batch returns no rows.

      Return `order_id` and `rows_in_batch`, the number of rows with that
      key. Order by `order_id`, with NULL last.
    order_by: [order_id]
    starter: |
      SELECT order_id, COUNT(*) AS rows_in_batch
      FROM orders_stage
      GROUP BY order_id
      ORDER BY order_id;
    solution: |
      SELECT order_id, COUNT(*) AS rows_in_batch
      FROM orders_stage
      GROUP BY order_id
      HAVING COUNT(*) > 1 OR order_id IS NULL
      ORDER BY order_id NULLS LAST;
    expected: expected/key-violations.csv
    hints:
      - >-
        `GROUP BY` puts all the NULL keys in one group. Which groups do you
        want to keep?
      - >-
        `HAVING` filters groups, and a group can be bad for either of two
        reasons.
      - >-
        Join a test on `COUNT(*)` and an `IS NULL` test with `OR`. Avoid
        `COUNT(order_id)`, which skips NULLs.
    mistakes:
      - name: missed a lone NULL key
        message: >-
          A single row with no key is not a duplicate, but it breaks the
          upsert all the same. The check would call that batch clean.
        sql: |
          SELECT order_id, COUNT(*) AS rows_in_batch
          FROM orders_stage
          GROUP BY order_id
          HAVING COUNT(*) > 1
          ORDER BY order_id NULLS LAST;
      - name: counted the key, not the rows
        message: >-
          `COUNT(order_id)` skips NULLs, so the report says that 0 rows have
          no key however many do. Count the rows with `COUNT(*)`.
        sql: |
          SELECT order_id, COUNT(order_id) AS rows_in_batch
          FROM orders_stage
          GROUP BY order_id
          HAVING COUNT(order_id) > 1 OR order_id IS NULL
          ORDER BY order_id NULLS LAST;
      - name: filtered out NULL keys
        message: >-
          Rows with no key never reach the report, so nobody learns that the
          source is sending orders that cannot be loaded.
        sql: |
          SELECT order_id, COUNT(*) AS rows_in_batch
          FROM orders_stage
          WHERE order_id IS NOT NULL
          GROUP BY order_id
          HAVING COUNT(*) > 1
          ORDER BY order_id NULLS LAST;
      - name: always reported a NULL row
        message: >-
          An aggregate without `GROUP BY` returns a row even when it counts
          nothing. A pipeline that stops on any row from this check would stop
          every night.
        sql: |
          SELECT order_id, COUNT(*) AS rows_in_batch
          FROM orders_stage
          WHERE order_id IS NOT NULL
          GROUP BY order_id
          HAVING COUNT(*) > 1
          UNION ALL
          SELECT NULL, COUNT(*) FROM orders_stage WHERE order_id IS NULL
          ORDER BY order_id;
    also_right:
      - |
        SELECT order_id, COUNT(*) AS rows_in_batch
        FROM orders_stage
        WHERE order_id IS NOT NULL
        GROUP BY order_id
        HAVING COUNT(*) >= 2
        UNION ALL
        SELECT NULL, COUNT(*)
        FROM orders_stage
        WHERE order_id IS NULL
        HAVING COUNT(*) > 0
        ORDER BY order_id;
      - |
        SELECT DISTINCT order_id, rows_in_batch
        FROM (
          SELECT order_id,
                 COUNT(*) OVER (PARTITION BY order_id) AS rows_in_batch
          FROM orders_stage
        ) AS counted
        WHERE rows_in_batch > 1 OR order_id IS NULL
        ORDER BY order_id;
      - |
        SELECT order_id, SUM(1) AS rows_in_batch
        FROM orders_stage
        GROUP BY 1
        HAVING COUNT(order_id) <> 1
        ORDER BY order_id IS NULL, order_id;
    debrief: |
      A good check returns no rows when all is well, and the offenders when
      it is not. Any scheduler can act on that.

      NULL was treated in two ways here. `GROUP BY` puts NULLs together,
      while `=` never matches them. That is why an upsert cannot find a row
      by a NULL key.

  - id: predict-merge
    title: Predict what MERGE will do
    tables: [clean_stage, dw_orders]
    task: |
      Before we merge `clean_stage` into `dw_orders`, I want a dry run. Tell
      me what will happen to each staged row:

      - `insert` if its `order_id` is not in `dw_orders`.
      - `update` if it is there, and the staged `updated_at` is strictly
        later than the stored one.
      - `skip` if the staged time is the same or earlier.

      Only the key and `updated_at` decide, whatever the other columns hold.
      Orders that are only in the warehouse are not listed.

      Return `order_id` and `merge_action`, ordered by `order_id`.
    key: order_id
    order_by: [order_id]
    starter: |
      SELECT order_id, 'insert' AS merge_action
      FROM clean_stage
      ORDER BY order_id;
    solution: |
      SELECT s.order_id,
             CASE
               WHEN t.order_id IS NULL THEN 'insert'
               WHEN s.updated_at > t.updated_at THEN 'update'
               ELSE 'skip'
             END AS merge_action
      FROM clean_stage AS s
      LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
      ORDER BY s.order_id;
    expected: expected/predict-merge.csv
    cases:
      - name: only the time is newer
        rows:
          dw_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,10.00,2026-01-19,2026-01-19 09:00:00
          clean_stage: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,10.00,2026-01-19,2026-01-26 09:00:00
    hints:
      - >-
        Every staged row must come out, with or without a match in the
        warehouse. Which join does that?
      - >-
        After a `LEFT JOIN` from `clean_stage`, the warehouse key is NULL
        exactly when there was no match.
      - >-
        Write a `CASE` that tests for no match first, then compares the two
        `updated_at` values with `>`, and skips the rest.
    mistakes:
      - name: updated on an equal timestamp
        message: >-
          With `>=`, every retry rewrites the rows that it has already loaded,
          and a different copy with the same timestamp replaces the stored
          one.
        sql: |
          SELECT s.order_id,
                 CASE
                   WHEN t.order_id IS NULL THEN 'insert'
                   WHEN s.updated_at >= t.updated_at THEN 'update'
                   ELSE 'skip'
                 END AS merge_action
          FROM clean_stage AS s
          LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          ORDER BY s.order_id;
      - name: updated from an older row
        message: >-
          A different timestamp is not always a later one. A delayed row would
          overwrite newer data and roll the order back.
        sql: |
          SELECT s.order_id,
                 CASE
                   WHEN t.order_id IS NULL THEN 'insert'
                   WHEN s.updated_at <> t.updated_at THEN 'update'
                   ELSE 'skip'
                 END AS merge_action
          FROM clean_stage AS s
          LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          ORDER BY s.order_id;
      - name: lost new orders in an inner join
        message: >-
          An inner join keeps only the orders that the warehouse already has,
          so the dry run would never show an insert.
        sql: |
          SELECT s.order_id,
                 CASE
                   WHEN t.order_id IS NULL THEN 'insert'
                   WHEN s.updated_at > t.updated_at THEN 'update'
                   ELSE 'skip'
                 END AS merge_action
          FROM clean_stage AS s
          JOIN dw_orders AS t ON t.order_id = s.order_id
          ORDER BY s.order_id;
      - name: tested a nullable column for no match
        message: >-
          A stored order can have a NULL `customer_id`. Inserting it again
          would break the primary key. Test the join key to see whether a row
          matched.
        sql: |
          SELECT s.order_id,
                 CASE
                   WHEN t.customer_id IS NULL THEN 'insert'
                   WHEN s.updated_at > t.updated_at THEN 'update'
                   ELSE 'skip'
                 END AS merge_action
          FROM clean_stage AS s
          LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          ORDER BY s.order_id;
    also_right:
      - |
        SELECT order_id, 'insert' AS merge_action
        FROM clean_stage
        WHERE order_id NOT IN (SELECT order_id FROM dw_orders)
        UNION ALL
        SELECT order_id, 'update'
        FROM clean_stage AS s JOIN dw_orders AS t USING (order_id)
        WHERE s.updated_at > t.updated_at
        UNION ALL
        SELECT order_id, 'skip'
        FROM clean_stage AS s JOIN dw_orders AS t USING (order_id)
        WHERE s.updated_at <= t.updated_at
        ORDER BY order_id;
      - |
        SELECT s.order_id,
               COALESCE((
                 SELECT CASE WHEN t.updated_at < s.updated_at
                             THEN 'update' ELSE 'skip' END
                 FROM dw_orders AS t
                 WHERE t.order_id = s.order_id
               ), 'insert') AS merge_action
        FROM clean_stage AS s
        ORDER BY 1;
      - |
        SELECT order_id,
               CASE t.updated_at >= s.updated_at
                 WHEN true THEN 'skip'
                 WHEN false THEN 'update'
                 ELSE 'insert'
               END AS merge_action
        FROM dw_orders AS t
        RIGHT JOIN clean_stage AS s USING (order_id)
        ORDER BY order_id;
    debrief: |
      A `MERGE` is a left join and a `CASE`, followed by the writes. You can
      preview any merge this way before it touches a table.

      It is a test of idempotence too. Run it after the load, and every row
      should say `skip`.

  - id: apply-tombstones
    title: Apply tombstones
    tables: [dw_customers, customers_stage]
    task: |
      Support closed some accounts yesterday and reopened others. The new
      flags are in `customers_stage`. Show me `dw_customers` as it will
      stand once we apply them.

      - A staged `is_deleted` replaces the stored one, whether it is true
        or false.
      - A customer with no staged row keeps the stored flag.
      - Deleted customers stay in the table, with their name and country.
      - Ignore staged rows for customers that we do not have.

      Return `customer_id`, `name`, `country` and `is_deleted` (a boolean),
      ordered by `customer_id`.
    key: customer_id
    order_by: [customer_id]
    starter: |
      SELECT customer_id, name, country, is_deleted
      FROM dw_customers
      ORDER BY customer_id;
    solution: |
      SELECT c.customer_id, c.name, c.country,
             COALESCE(s.is_deleted, c.is_deleted) AS is_deleted
      FROM dw_customers AS c
      LEFT JOIN customers_stage AS s ON s.customer_id = c.customer_id
      ORDER BY c.customer_id;
    expected: expected/apply-tombstones.csv
    hints:
      - >-
        The result has exactly the customers of `dw_customers`, so start from
        that table.
      - >-
        Left join the stage. Its flag will be NULL for the customers that it
        does not mention.
      - >-
        `COALESCE` returns its first argument that is not NULL. Put the staged
        flag first and the stored one second.
    mistakes:
      - name: never reopened an account
        message: >-
          A staged `false` must replace a stored `true`. Otherwise a customer
          who comes back stays hidden from every report.
        sql: |
          SELECT c.customer_id, c.name, c.country,
                 c.is_deleted OR COALESCE(s.is_deleted, false) AS is_deleted
          FROM dw_customers AS c
          LEFT JOIN customers_stage AS s ON s.customer_id = c.customer_id
          ORDER BY c.customer_id;
      - name: revived customers absent from the batch
        message: >-
          No staged row means no news. Reading it as "not deleted" would
          reopen every account that was closed on an earlier night.
        sql: |
          SELECT c.customer_id, c.name, c.country,
                 COALESCE(s.is_deleted, false) AS is_deleted
          FROM dw_customers AS c
          LEFT JOIN customers_stage AS s ON s.customer_id = c.customer_id
          ORDER BY c.customer_id;
      - name: removed the deleted customers
        message: >-
          This is a hard delete: the old orders of those customers would join
          to nothing. Keep the row and set its flag.
        sql: |
          SELECT c.customer_id, c.name, c.country,
                 COALESCE(s.is_deleted, c.is_deleted) AS is_deleted
          FROM dw_customers AS c
          LEFT JOIN customers_stage AS s ON s.customer_id = c.customer_id
          WHERE NOT COALESCE(s.is_deleted, c.is_deleted)
          ORDER BY c.customer_id;
      - name: kept only the staged customers
        message: >-
          An inner join drops everyone who had no news last night, which is
          most of the table.
        sql: |
          SELECT c.customer_id, c.name, c.country,
                 COALESCE(s.is_deleted, c.is_deleted) AS is_deleted
          FROM dw_customers AS c
          JOIN customers_stage AS s ON s.customer_id = c.customer_id
          ORDER BY c.customer_id;
      - name: added unknown customers
        message: >-
          A tombstone for a customer that we never had would become a row with
          no name. Only `dw_customers` decides who is in the result.
        sql: |
          SELECT customer_id, c.name, c.country,
                 COALESCE(s.is_deleted, c.is_deleted) AS is_deleted
          FROM dw_customers AS c
          FULL JOIN customers_stage AS s USING (customer_id)
          ORDER BY customer_id;
    also_right:
      - |
        SELECT c.customer_id, name, country, s.is_deleted
        FROM dw_customers AS c
        JOIN customers_stage AS s USING (customer_id)
        UNION ALL
        SELECT customer_id, name, country, is_deleted
        FROM dw_customers
        WHERE customer_id NOT IN (SELECT customer_id FROM customers_stage)
        ORDER BY customer_id;
      - |
        SELECT customer_id, name, country,
               CASE
                 WHEN customer_id IN (
                   SELECT customer_id FROM customers_stage WHERE is_deleted
                 ) THEN true
                 WHEN customer_id IN (
                   SELECT customer_id FROM customers_stage
                 ) THEN false
                 ELSE is_deleted
               END AS is_deleted
        FROM dw_customers
        ORDER BY 1;
      - |
        WITH flags AS (
          SELECT customer_id, is_deleted, 1 AS priority FROM customers_stage
          UNION ALL
          SELECT customer_id, is_deleted, 2 FROM dw_customers
        )
        SELECT DISTINCT ON (c.customer_id)
               c.customer_id, c.name, c.country, f.is_deleted
        FROM dw_customers AS c, flags AS f
        WHERE f.customer_id = c.customer_id
        ORDER BY c.customer_id, f.priority;
    debrief: |
      A batch can say three things about a customer: deleted, not deleted,
      or nothing at all. Many delete bugs come from confusing the last two.

      Soft deletes have a price: every reader must remember
      `WHERE NOT is_deleted`. Give them a view that does it for them.

  - id: watermark-lookback
    title: Read with a watermark and a lookback
    tables: [src_orders, load_log]
    task: |
      Order 108 was committed late and our extract never saw it. From now on
      I want each run to reread one day. Which rows of `src_orders` should
      the next run read?

      - The watermark is the greatest `watermark_at` among the runs in
        `load_log` whose status is `success`. Reruns of old days get logged
        too, so it need not belong to the highest `run_id`.
      - Read every order whose `updated_at` is at or after the watermark
        less one day (24 hours). There is no upper limit.
      - If no run has succeeded, or the log is empty, read every order.

      Return `order_id` and `updated_at`, ordered by `updated_at` and then
      `order_id`.
    key: order_id
    order_by: [updated_at, order_id]
    starter: |
      SELECT order_id, updated_at
      FROM src_orders
      WHERE updated_at > (SELECT MAX(watermark_at) FROM load_log)
      ORDER BY updated_at, order_id;
    solution: |
      WITH mark AS (
        SELECT MAX(watermark_at) AS watermark_at
        FROM load_log
        WHERE status = 'success'
      )
      SELECT o.order_id, o.updated_at
      FROM src_orders AS o
      CROSS JOIN mark AS m
      WHERE m.watermark_at IS NULL
         OR o.updated_at >= m.watermark_at - INTERVAL '1 day'
      ORDER BY o.updated_at, o.order_id;
    expected: expected/watermark-lookback.csv
    cases:
      - name: a watermark that is not on the hour
        rows:
          src_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,10.00,2026-01-25,2026-01-25 02:30:14
            102,1,paid,10.00,2026-01-25,2026-01-25 02:30:15
          load_log: |
            run_id,status,watermark_at
            1,success,2026-01-26 02:30:15
    hints:
      - >-
        Find the watermark on its own first. Run 3 failed, so it does not
        count.
      - >-
        Subtract `INTERVAL '1 day'`, and make sure that a row exactly on the
        boundary is read.
      - >-
        `MAX` of no rows is NULL, and a comparison with NULL keeps nothing.
        Keep a row when the watermark `IS NULL` or the row is recent enough.
    mistakes:
      - name: trusted a failed run
        message: >-
          A failed run loaded nothing. Starting from its watermark skips the
          rows that it should have loaded, and no later run goes back for
          them.
        sql: |
          WITH mark AS (
            SELECT MAX(watermark_at) AS watermark_at
            FROM load_log
          )
          SELECT o.order_id, o.updated_at
          FROM src_orders AS o
          CROSS JOIN mark AS m
          WHERE m.watermark_at IS NULL
             OR o.updated_at >= m.watermark_at - INTERVAL '1 day'
          ORDER BY o.updated_at, o.order_id;
      - name: read nothing on the first run
        message: >-
          With no successful run the watermark is NULL, and no row compares as
          later than NULL. A new pipeline would report success and load
          nothing.
        sql: |
          WITH mark AS (
            SELECT MAX(watermark_at) AS watermark_at
            FROM load_log
            WHERE status = 'success'
          )
          SELECT o.order_id, o.updated_at
          FROM src_orders AS o
          CROSS JOIN mark AS m
          WHERE o.updated_at >= m.watermark_at - INTERVAL '1 day'
          ORDER BY o.updated_at, o.order_id;
      - name: left out the boundary
        message: >-
          A row stamped exactly at the start of the window is left out.
          Reading it twice is harmless, but missing it loses an order. Use
          `>=`.
        sql: |
          WITH mark AS (
            SELECT MAX(watermark_at) AS watermark_at
            FROM load_log
            WHERE status = 'success'
          )
          SELECT o.order_id, o.updated_at
          FROM src_orders AS o
          CROSS JOIN mark AS m
          WHERE m.watermark_at IS NULL
             OR o.updated_at > m.watermark_at - INTERVAL '1 day'
          ORDER BY o.updated_at, o.order_id;
      - name: forgot the lookback
        message: >-
          A row that commits late carries a timestamp from before the
          watermark. Without the lookback, no run will ever read it.
        sql: |
          WITH mark AS (
            SELECT MAX(watermark_at) AS watermark_at
            FROM load_log
            WHERE status = 'success'
          )
          SELECT o.order_id, o.updated_at
          FROM src_orders AS o
          CROSS JOIN mark AS m
          WHERE m.watermark_at IS NULL
             OR o.updated_at >= m.watermark_at
          ORDER BY o.updated_at, o.order_id;
      - name: took the last run, not the greatest watermark
        message: >-
          After a rerun of an old day, the last run has an old watermark. The
          extract would fall back to it and reread everything since.
        sql: |
          WITH mark AS (
            SELECT MAX(watermark_at) AS watermark_at
            FROM load_log
            WHERE run_id = (
              SELECT MAX(run_id) FROM load_log WHERE status = 'success'
            )
          )
          SELECT o.order_id, o.updated_at
          FROM src_orders AS o
          CROSS JOIN mark AS m
          WHERE m.watermark_at IS NULL
             OR o.updated_at >= m.watermark_at - INTERVAL '1 day'
          ORDER BY o.updated_at, o.order_id;
    also_right:
      - |
        SELECT order_id, updated_at
        FROM src_orders
        WHERE updated_at >= COALESCE(
          (SELECT MAX(watermark_at) - INTERVAL '24 hours'
           FROM load_log WHERE status = 'success'),
          TIMESTAMP '-infinity'
        )
        ORDER BY updated_at, order_id;
      - |
        SELECT order_id, updated_at
        FROM src_orders AS o
        WHERE NOT EXISTS (
          SELECT 1 FROM load_log AS l
          WHERE l.status = 'success'
            AND l.watermark_at > o.updated_at + INTERVAL '1 day'
        )
        ORDER BY 2, 1;
      - |
        SELECT order_id, updated_at
        FROM src_orders
        WHERE updated_at >= ALL (
          SELECT watermark_at - INTERVAL '1 day'
          FROM load_log
          WHERE status <> 'failed'
        )
        ORDER BY updated_at, order_id;
    debrief: |
      A lookback reads some rows twice on purpose, so it is safe only in
      front of an idempotent load.

      Make it longer than the longest delay that you expect. A row that is
      later still will be missed, and it takes a reconciliation to find it.

  - id: backfill-spine
    title: Backfill on a date spine
    tables: [dw_orders]
    task: |
      Finance says that the daily sales for 19 to 21 January are wrong, and
      that some days are missing. Please recompute them from `dw_orders`.

      - Give one row for each of 2026-01-19, 2026-01-20 and 2026-01-21,
        even if the table is empty.
      - An order belongs to the day of its `order_date`.
      - Count only orders whose status is exactly `paid`. A `shipped` order
        does not count.
      - A paid order with a NULL `amount` counts as an order and adds 0.
      - A day with no paid orders shows 0 and 0, never NULL.

      Return `sales_date`, `paid_orders` (how many) and `paid_amount` (their
      total), ordered by `sales_date`.
    key: sales_date
    order_by: [sales_date]
    starter: |
      SELECT order_date AS sales_date,
             COUNT(*) AS paid_orders,
             SUM(amount) AS paid_amount
      FROM dw_orders
      WHERE status = 'paid'
      GROUP BY order_date
      ORDER BY order_date;
    solution: |
      WITH spine AS (
        SELECT CAST(d AS DATE) AS sales_date
        FROM generate_series(
          DATE '2026-01-19', DATE '2026-01-21', INTERVAL '1 day'
        ) AS days (d)
      )
      SELECT s.sales_date,
             COUNT(o.order_id) AS paid_orders,
             COALESCE(SUM(o.amount), 0) AS paid_amount
      FROM spine AS s
      LEFT JOIN dw_orders AS o
        ON o.order_date = s.sales_date AND o.status = 'paid'
      GROUP BY s.sales_date
      ORDER BY s.sales_date;
    expected: expected/backfill-spine.csv
    hints:
      - >-
        The 20th has no paid order, so its row cannot come from those orders.
        Make the three dates first.
      - >-
        `FROM generate_series(first, last, INTERVAL '1 day') AS days (d)`
        gives a row per day, and so does a `VALUES` list. Left join the orders
        to it.
      - >-
        Put the status test in `ON`, not in `WHERE`. Count `order_id` rather
        than `*`, and wrap the sum in `COALESCE`.
    mistakes:
      - name: filtered the quiet days away
        message: >-
          A day with no paid orders has no row. The backfill would leave a
          hole there, or leave an old figure standing. Start from the dates,
          and test the status in `ON`: in `WHERE` it undoes the left join.
        sql: |
          WITH spine AS (
            SELECT CAST(d AS DATE) AS sales_date
            FROM generate_series(
              DATE '2026-01-19', DATE '2026-01-21', INTERVAL '1 day'
            ) AS days (d)
          )
          SELECT s.sales_date,
                 COUNT(o.order_id) AS paid_orders,
                 COALESCE(SUM(o.amount), 0) AS paid_amount
          FROM spine AS s
          LEFT JOIN dw_orders AS o
            ON o.order_date = s.sales_date
          WHERE o.status = 'paid'
          GROUP BY s.sales_date
          ORDER BY s.sales_date;
      - name: counted the spine row
        message: >-
          A left join gives a quiet day one row of NULLs, and `COUNT(*)`
          counts it. Finance would see an order that nobody placed.
        sql: |
          WITH spine AS (
            SELECT CAST(d AS DATE) AS sales_date
            FROM generate_series(
              DATE '2026-01-19', DATE '2026-01-21', INTERVAL '1 day'
            ) AS days (d)
          )
          SELECT s.sales_date,
                 COUNT(*) AS paid_orders,
                 COALESCE(SUM(o.amount), 0) AS paid_amount
          FROM spine AS s
          LEFT JOIN dw_orders AS o
            ON o.order_date = s.sales_date AND o.status = 'paid'
          GROUP BY s.sales_date
          ORDER BY s.sales_date;
      - name: left the total NULL
        message: >-
          `SUM` of no amounts is NULL, not 0. A `NOT NULL` column would reject
          the row, and an average would skip the day.
        sql: |
          WITH spine AS (
            SELECT CAST(d AS DATE) AS sales_date
            FROM generate_series(
              DATE '2026-01-19', DATE '2026-01-21', INTERVAL '1 day'
            ) AS days (d)
          )
          SELECT s.sales_date,
                 COUNT(o.order_id) AS paid_orders,
                 SUM(o.amount) AS paid_amount
          FROM spine AS s
          LEFT JOIN dw_orders AS o
            ON o.order_date = s.sales_date AND o.status = 'paid'
          GROUP BY s.sales_date
          ORDER BY s.sales_date;
      - name: counted amounts, not orders
        message: >-
          `COUNT(amount)` skips a paid order whose amount is not known yet, so
          the day shows too few orders. Count the key.
        sql: |
          WITH spine AS (
            SELECT CAST(d AS DATE) AS sales_date
            FROM generate_series(
              DATE '2026-01-19', DATE '2026-01-21', INTERVAL '1 day'
            ) AS days (d)
          )
          SELECT s.sales_date,
                 COUNT(o.amount) AS paid_orders,
                 COALESCE(SUM(o.amount), 0) AS paid_amount
          FROM spine AS s
          LEFT JOIN dw_orders AS o
            ON o.order_date = s.sales_date AND o.status = 'paid'
          GROUP BY s.sales_date
          ORDER BY s.sales_date;
    also_right:
      - |
        SELECT d AS sales_date,
               (SELECT COUNT(*) FROM dw_orders
                WHERE order_date = d AND status = 'paid') AS paid_orders,
               (SELECT COALESCE(SUM(amount), 0) FROM dw_orders
                WHERE order_date = d AND status = 'paid') AS paid_amount
        FROM (
          VALUES (DATE '2026-01-19'), (DATE '2026-01-20'), (DATE '2026-01-21')
        ) AS days (d)
        ORDER BY d;
      - |
        WITH RECURSIVE days (d) AS (
          SELECT DATE '2026-01-19'
          UNION ALL
          SELECT d + 1 FROM days WHERE d < DATE '2026-01-21'
        )
        SELECT d AS sales_date,
               SUM(CASE WHEN status = 'paid' THEN 1 ELSE 0 END) AS paid_orders,
               SUM(CASE WHEN status = 'paid' THEN COALESCE(amount, 0)
                        ELSE 0 END) AS paid_amount
        FROM days
        LEFT JOIN dw_orders ON order_date = d
        GROUP BY d
        ORDER BY d;
      - |
        SELECT sales_date, SUM(n) AS paid_orders, SUM(amount) AS paid_amount
        FROM (
          SELECT order_date AS sales_date, 1 AS n, amount
          FROM dw_orders
          WHERE status = 'paid'
            AND order_date BETWEEN '2026-01-19' AND '2026-01-21'
          UNION ALL
          SELECT DATE '2026-01-19' + i, 0, 0
          FROM (VALUES (0), (1), (2)) AS offsets (i)
        ) AS padded
        GROUP BY sales_date
        ORDER BY sales_date;
    debrief: |
      The spine decides which rows exist, and the orders only fill them in.
      A zero now means "we looked, and there were none".

      To finish the backfill, delete those three dates from `daily_sales`
      and insert this result in the same transaction.

  - id: scd2-changes
    title: Find the SCD2 changes
    tables: [customer_changes, dim_customer]
    task: |
      `dim_customer` keeps a version for each country that a customer has
      lived in. Before we load `customer_changes`, tell me what each of its
      rows calls for:

      - `new` if the customer has no version at all.
      - `change` if the country differs from that of the current version.
        Moving back to an earlier country is a change too.
      - `none` otherwise. We do not track the name.

      NULL is a value here: going from NULL to a country, or the other way,
      is a change, and NULL to NULL is not. Empty text differs from NULL.

      You can rely on the history. A customer who is in it has exactly one
      current version, which is the last and ends on 9999-12-31. Every
      `changed_on` is later than that version's `valid_from`.

      Return `customer_id` and `scd_action`, ordered by `customer_id`.
    key: customer_id
    order_by: [customer_id]
    starter: |
      SELECT customer_id, 'change' AS scd_action
      FROM customer_changes
      ORDER BY customer_id;
    solution: |
      SELECT c.customer_id,
             CASE
               WHEN d.customer_id IS NULL THEN 'new'
               WHEN c.country IS DISTINCT FROM d.country THEN 'change'
               ELSE 'none'
             END AS scd_action
      FROM customer_changes AS c
      LEFT JOIN dim_customer AS d
        ON d.customer_id = c.customer_id AND d.is_current
      ORDER BY c.customer_id;
    expected: expected/scd2-changes.csv
    cases:
      - name: between NULL and empty text
        rows:
          dim_customer: |
            customer_key,customer_id,name,country,valid_from,valid_to,is_current
            1,1,Ana Silva,NULL,2025-03-01,9999-12-31,true
            2,2,Ben Okafor,"",2025-04-10,9999-12-31,true
          customer_changes: |
            customer_id,name,country,changed_on
            1,Ana Silva,"",2026-01-26
            2,Ben Okafor,NULL,2026-01-26
    hints:
      - >-
        Ana has two versions. Only one of them should be compared with her
        change.
      - >-
        Left join to the current version, with `is_current` in the `ON` clause
        so that new customers survive.
      - >-
        `<>` gives NULL when either side is NULL. Use `IS DISTINCT FROM`,
        after testing for a customer with no match.
    mistakes:
      - name: compared countries with <>
        message: >-
          `<>` is never true when one side is NULL. A customer who fills in or
          clears a country gets no new version, and their sales stay under the
          old one.
        sql: |
          SELECT c.customer_id,
                 CASE
                   WHEN d.customer_id IS NULL THEN 'new'
                   WHEN c.country <> d.country THEN 'change'
                   ELSE 'none'
                 END AS scd_action
          FROM customer_changes AS c
          LEFT JOIN dim_customer AS d
            ON d.customer_id = c.customer_id AND d.is_current
          ORDER BY c.customer_id;
      - name: compared with every version
        message: >-
          A customer with a past comes out once per version. The load could
          open a version because a long-closed one differs. Join to the
          current one alone.
        sql: |
          SELECT c.customer_id,
                 CASE
                   WHEN d.customer_id IS NULL THEN 'new'
                   WHEN c.country IS DISTINCT FROM d.country THEN 'change'
                   ELSE 'none'
                 END AS scd_action
          FROM customer_changes AS c
          LEFT JOIN dim_customer AS d
            ON d.customer_id = c.customer_id
          ORDER BY c.customer_id;
      - name: lost new customers in WHERE
        message: >-
          A new customer has no current version, so an inner join, or
          `is_current` in `WHERE`, drops them. They would never enter the
          dimension.
        sql: |
          SELECT c.customer_id,
                 CASE
                   WHEN d.customer_id IS NULL THEN 'new'
                   WHEN c.country IS DISTINCT FROM d.country THEN 'change'
                   ELSE 'none'
                 END AS scd_action
          FROM customer_changes AS c
          LEFT JOIN dim_customer AS d
            ON d.customer_id = c.customer_id
          WHERE d.is_current
          ORDER BY c.customer_id;
      - name: tracked the name too
        message: >-
          Every corrected spelling would open a version, and the history would
          fill with moves that never happened. Compare the country alone.
        sql: |
          SELECT c.customer_id,
                 CASE
                   WHEN d.customer_id IS NULL THEN 'new'
                   WHEN c.country IS DISTINCT FROM d.country
                     OR c.name <> d.name THEN 'change'
                   ELSE 'none'
                 END AS scd_action
          FROM customer_changes AS c
          LEFT JOIN dim_customer AS d
            ON d.customer_id = c.customer_id AND d.is_current
          ORDER BY c.customer_id;
      - name: took a NULL country for a new customer
        message: >-
          A known customer can have a NULL country. Treating them as new
          leaves two current versions, which doubles their orders in every
          join. Test the join key.
        sql: |
          SELECT c.customer_id,
                 CASE
                   WHEN d.country IS NULL THEN 'new'
                   WHEN c.country IS DISTINCT FROM d.country THEN 'change'
                   ELSE 'none'
                 END AS scd_action
          FROM customer_changes AS c
          LEFT JOIN dim_customer AS d
            ON d.customer_id = c.customer_id AND d.is_current
          ORDER BY c.customer_id;
    also_right:
      - |
        SELECT customer_id,
               CASE
                 WHEN customer_id NOT IN (SELECT customer_id FROM dim_customer)
                   THEN 'new'
                 WHEN EXISTS (
                   SELECT 1 FROM dim_customer AS d
                   WHERE d.customer_id = c.customer_id
                     AND d.valid_to = DATE '9999-12-31'
                     AND (d.country = c.country
                       OR (d.country IS NULL AND c.country IS NULL))
                 ) THEN 'none'
                 ELSE 'change'
               END AS scd_action
        FROM customer_changes AS c
        ORDER BY customer_id;
      - |
        WITH latest AS (
          SELECT DISTINCT ON (customer_id) customer_id, country
          FROM dim_customer
          ORDER BY customer_id, valid_from DESC
        ), differing AS (
          SELECT customer_id, country FROM customer_changes
          EXCEPT
          SELECT customer_id, country FROM latest
        )
        SELECT c.customer_id,
               CASE
                 WHEN x.customer_id IS NULL THEN 'none'
                 WHEN l.customer_id IS NULL THEN 'new'
                 ELSE 'change'
               END AS scd_action
        FROM customer_changes AS c
        LEFT JOIN differing AS x ON x.customer_id = c.customer_id
        LEFT JOIN latest AS l ON l.customer_id = c.customer_id
        ORDER BY 1;
      - |
        SELECT c.customer_id,
               COALESCE((
                 SELECT CASE WHEN d.country IS NOT DISTINCT FROM c.country
                             THEN 'none' ELSE 'change' END
                 FROM dim_customer AS d
                 WHERE d.customer_id = c.customer_id
                   AND c.changed_on >= d.valid_from
                   AND c.changed_on < d.valid_to
               ), 'new') AS scd_action
        FROM customer_changes AS c
        ORDER BY c.customer_id;
    debrief: |
      This is the deciding half of an SCD2 load. The writing half closes the
      current version for each `change`, and opens one for each `change` and
      each `new`.

      `none` is what makes it safe to retry. After the load every row
      matches its current version, so a second run adds nothing.

  - id: reconcile-summary
    title: Load reconciliation summary
    tables: [src_orders, dw_orders]
    task: |
      How far has the warehouse drifted from the shop? Compare the source,
      `src_orders`, with the target, `dw_orders`, matching on `order_id`.
      I need exactly one row, with these columns:

      - `source_rows` and `target_rows`: the rows in each table.
      - `source_amount` and `target_amount`: the total `amount` in each,
        or 0 when there is nothing to add.
      - `missing_in_target`: how many orders are only in the source.
      - `extra_in_target`: how many are only in the target.
      - `values_differ`: how many are in both, but differ in `status`,
        `amount` or both. No other column is compared.

      When comparing amounts, NULL is a value: it equals NULL, and differs
      from every number, 0 included.

      No column may be NULL, even when both tables are empty.
    starter: |
      SELECT (SELECT COUNT(*) FROM src_orders) AS source_rows,
             (SELECT COUNT(*) FROM dw_orders) AS target_rows,
             0 AS source_amount,
             0 AS target_amount,
             0 AS missing_in_target,
             0 AS extra_in_target,
             0 AS values_differ;
    solution: |
      SELECT COUNT(s.order_id) AS source_rows,
             COUNT(t.order_id) AS target_rows,
             COALESCE(SUM(s.amount), 0) AS source_amount,
             COALESCE(SUM(t.amount), 0) AS target_amount,
             COUNT(*) FILTER (WHERE t.order_id IS NULL) AS missing_in_target,
             COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
             COUNT(*) FILTER (
               WHERE s.order_id = t.order_id
                 AND (s.status <> t.status
                   OR s.amount IS DISTINCT FROM t.amount)
             ) AS values_differ
      FROM src_orders AS s
      FULL JOIN dw_orders AS t ON t.order_id = s.order_id;
    expected: expected/reconcile-summary.csv
    cases:
      - name: a NULL amount on both sides
        rows:
          src_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,NULL,2026-01-19,2026-01-19 09:00:00
          dw_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,NULL,2026-01-19,2026-01-19 09:00:00
    hints:
      - >-
        Each figure can be a subquery of its own. Or one `FULL JOIN` can line
        up the two tables for all seven.
      - >-
        After a `FULL JOIN`, a NULL key on one side marks an order that is
        only on the other. `COUNT(*) FILTER (WHERE ...)` counts the rows that
        pass a test.
      - >-
        For `values_differ`, require both keys and compare the amounts with
        `IS DISTINCT FROM`. `SUM` of nothing is NULL, so it needs `COALESCE`.
    mistakes:
      - name: compared amounts with <>
        message: >-
          `<>` is never true when an amount is NULL, so an order whose amount
          was lost on the way is reported as matching.
        sql: |
          SELECT COUNT(s.order_id) AS source_rows,
                 COUNT(t.order_id) AS target_rows,
                 COALESCE(SUM(s.amount), 0) AS source_amount,
                 COALESCE(SUM(t.amount), 0) AS target_amount,
                 COUNT(*) FILTER (WHERE t.order_id IS NULL) AS missing_in_target,
                 COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
                 COUNT(*) FILTER (
                   WHERE s.order_id = t.order_id
                     AND (s.status <> t.status
                       OR s.amount <> t.amount)
                 ) AS values_differ
          FROM src_orders AS s
          FULL JOIN dw_orders AS t ON t.order_id = s.order_id;
      - name: looked in one direction only
        message: >-
          A left join from the source cannot see orders that exist only in the
          warehouse. Deleted orders would inflate revenue unnoticed.
        sql: |
          SELECT COUNT(s.order_id) AS source_rows,
                 COUNT(t.order_id) AS target_rows,
                 COALESCE(SUM(s.amount), 0) AS source_amount,
                 COALESCE(SUM(t.amount), 0) AS target_amount,
                 COUNT(*) FILTER (WHERE t.order_id IS NULL) AS missing_in_target,
                 COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
                 COUNT(*) FILTER (
                   WHERE s.order_id = t.order_id
                     AND (s.status <> t.status
                       OR s.amount IS DISTINCT FROM t.amount)
                 ) AS values_differ
          FROM src_orders AS s
          LEFT JOIN dw_orders AS t ON t.order_id = s.order_id;
      - name: counted unmatched orders as different
        message: >-
          An order on one side only is already counted as missing or extra.
          Counting it again sends somebody looking for a bad update that never
          happened.
        sql: |
          SELECT COUNT(s.order_id) AS source_rows,
                 COUNT(t.order_id) AS target_rows,
                 COALESCE(SUM(s.amount), 0) AS source_amount,
                 COALESCE(SUM(t.amount), 0) AS target_amount,
                 COUNT(*) FILTER (WHERE t.order_id IS NULL) AS missing_in_target,
                 COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
                 COUNT(*) FILTER (
                   WHERE s.status IS DISTINCT FROM t.status
                      OR s.amount IS DISTINCT FROM t.amount
                 ) AS values_differ
          FROM src_orders AS s
          FULL JOIN dw_orders AS t ON t.order_id = s.order_id;
      - name: left an empty total NULL
        message: >-
          `SUM` of nothing is NULL. An alert on `source_amount <>
          target_amount` would stay silent on the very night that the target
          is empty.
        sql: |
          SELECT COUNT(s.order_id) AS source_rows,
                 COUNT(t.order_id) AS target_rows,
                 SUM(s.amount) AS source_amount,
                 SUM(t.amount) AS target_amount,
                 COUNT(*) FILTER (WHERE t.order_id IS NULL) AS missing_in_target,
                 COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
                 COUNT(*) FILTER (
                   WHERE s.order_id = t.order_id
                     AND (s.status <> t.status
                       OR s.amount IS DISTINCT FROM t.amount)
                 ) AS values_differ
          FROM src_orders AS s
          FULL JOIN dw_orders AS t ON t.order_id = s.order_id;
      - name: treated a NULL amount as 0
        message: >-
          An unknown amount is not a free order. A load that turned NULLs into
          zeros would pass this check.
        sql: |
          SELECT COUNT(s.order_id) AS source_rows,
                 COUNT(t.order_id) AS target_rows,
                 COALESCE(SUM(s.amount), 0) AS source_amount,
                 COALESCE(SUM(t.amount), 0) AS target_amount,
                 COUNT(*) FILTER (WHERE t.order_id IS NULL) AS missing_in_target,
                 COUNT(*) FILTER (WHERE s.order_id IS NULL) AS extra_in_target,
                 COUNT(*) FILTER (
                   WHERE s.order_id = t.order_id
                     AND (s.status <> t.status
                       OR COALESCE(s.amount, 0) <> COALESCE(t.amount, 0))
                 ) AS values_differ
          FROM src_orders AS s
          FULL JOIN dw_orders AS t ON t.order_id = s.order_id;
    also_right:
      - |
        SELECT
          (SELECT COUNT(*) FROM src_orders) AS source_rows,
          (SELECT COUNT(*) FROM dw_orders) AS target_rows,
          (SELECT COALESCE(SUM(amount), 0) FROM src_orders) AS source_amount,
          (SELECT COALESCE(SUM(amount), 0) FROM dw_orders) AS target_amount,
          (SELECT COUNT(*) FROM src_orders
           WHERE order_id NOT IN (SELECT order_id FROM dw_orders))
            AS missing_in_target,
          (SELECT COUNT(*) FROM dw_orders
           WHERE order_id NOT IN (SELECT order_id FROM src_orders))
            AS extra_in_target,
          (SELECT COUNT(*)
           FROM src_orders AS s JOIN dw_orders AS t USING (order_id)
           WHERE s.status <> t.status
              OR COALESCE(s.amount, -1) <> COALESCE(t.amount, -1))
            AS values_differ;
      - |
        WITH s AS (
          SELECT COUNT(*) AS n, COALESCE(SUM(amount), 0) AS total
          FROM src_orders
        ), t AS (
          SELECT COUNT(*) AS n, COALESCE(SUM(amount), 0) AS total
          FROM dw_orders
        ), shared AS (
          SELECT COUNT(*) AS n FROM src_orders JOIN dw_orders USING (order_id)
        ), same AS (
          SELECT COUNT(*) AS n
          FROM (
            SELECT order_id, status, amount FROM src_orders
            INTERSECT
            SELECT order_id, status, amount FROM dw_orders
          ) AS identical
        )
        SELECT s.n AS source_rows, t.n AS target_rows,
               s.total AS source_amount, t.total AS target_amount,
               s.n - shared.n AS missing_in_target,
               t.n - shared.n AS extra_in_target,
               shared.n - same.n AS values_differ
        FROM s, t, shared, same;
      - |
        WITH per_order AS (
          SELECT SUM(side) AS sides,
                 SUM(amount) FILTER (WHERE side = 1) AS src,
                 SUM(amount) FILTER (WHERE side = 2) AS dw,
                 COUNT(DISTINCT status) AS statuses
          FROM (
            SELECT 1 AS side, order_id, status, amount FROM src_orders
            UNION ALL
            SELECT 2, order_id, status, amount FROM dw_orders
          ) AS stacked
          GROUP BY order_id
        )
        SELECT COUNT(CASE WHEN sides <> 2 THEN 1 END) AS source_rows,
               COUNT(CASE WHEN sides <> 1 THEN 1 END) AS target_rows,
               COALESCE(SUM(src), 0) AS source_amount,
               COALESCE(SUM(dw), 0) AS target_amount,
               COUNT(CASE WHEN sides = 1 THEN 1 END) AS missing_in_target,
               COUNT(CASE WHEN sides = 2 THEN 1 END) AS extra_in_target,
               COUNT(CASE WHEN sides = 3
                           AND (statuses = 2 OR src IS DISTINCT FROM dw)
                          THEN 1 END) AS values_differ
        FROM per_order;
    debrief: |
      The row counts differ by one, yet five orders are wrong: two missing,
      one extra and two out of date. Errors cancel in counts and totals, but
      not in a comparison by key.

      Store this row after every load, and raise an alert when any of the
      last three figures is not 0.
