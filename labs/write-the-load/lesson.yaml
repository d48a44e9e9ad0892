format: 1
title: Write the load
position: 3
dataset: shop

intro: |
  In "Warehouse loads" you predicted what a load would do. Now you
  write it. It is still 27 January 2026, and the shop's batch is still
  waiting.

  ## How a load is graded

  Your statements run on a throw-away copy of the tables. Then:

  1. The tables that you were asked to load must hold the right rows,
     and the others must be untouched.
  2. The load runs **again**, as a retry would, and must change nothing.
  3. If the task says all or nothing, a stop after any statement must
     leave the old state or the new one.

  You may use several statements, temporary tables, and a `SELECT` to
  look at the result. Write PostgreSQL.

  ## The labs

  - **Change rows:** a null-safe `UPDATE`, an upsert, a `MERGE` and a
    backfill.
  - **Keep history:** three loads of a Type 2 dimension, then a health
    check and a join to it.
  - **Prove it:** a reconciliation, the counts of a load, and a load
    that logs them.

  Four labs ask for a `SELECT`, and the rest for a load. Some bring
  their own versions of the shop's tables, so look at the columns first.

examples:
  - title: Preview an UPDATE
    text: |
      `UPDATE ... FROM` is a join that writes. Run the join as a `SELECT`
      first, to see which rows it would touch.

      Here are two tests for "the country changed". For Chen, `<>` gives
      NULL, and a `WHERE` would drop the row.
    sql: |
      SELECT t.name, t.country AS stored, c.country AS incoming,
             c.country <> t.country AS not_equal,
             c.country IS DISTINCT FROM t.country AS is_distinct
      FROM dw_customers AS t
      JOIN customer_changes AS c ON c.customer_id = t.customer_id
      ORDER BY t.customer_id;

  - title: One row per key with DISTINCT ON
    text: |
      `DISTINCT ON` is PostgreSQL's short form of "number the rows and
      keep the first". The sort starts with the key, and the rest of it
      chooses the winner.

      Eight staged rows become five, ready for an upsert or a `MERGE`.
    sql: |
      SELECT DISTINCT ON (order_id) order_id, status, amount, load_seq
      FROM orders_stage
      WHERE order_id IS NOT NULL
      ORDER BY order_id, updated_at DESC, load_seq DESC;

  - title: Undo half a load
    text: |
      This load deletes a day and gets no further. Inside the
      transaction, the day is gone. After `ROLLBACK`, which is also what
      a crash amounts to, it is back.
    sql: |
      BEGIN;
      DELETE FROM daily_sales WHERE sales_date = DATE '2026-01-19';
      SELECT * FROM daily_sales ORDER BY sales_date;
      ROLLBACK;

      SELECT * FROM daily_sales ORDER BY sales_date;

  - title: One move, step by step
    text: |
      Ana has lived in ES and in PT, and on 26 January she moves back.
      The steps record that one move by hand. In the labs you do it for
      a whole batch.
    sql: |
      SELECT customer_id, country, valid_from, valid_to, is_current
      FROM dim_customer
      WHERE customer_id = 1
      ORDER BY valid_from;
    steps:
      - title: Close the current version
        text: |
          Ana now has no current version. A real load does both steps in one
          transaction, so that nobody sees this state.
        sql: |
          UPDATE dim_customer
          SET valid_to = DATE '2026-01-26', is_current = false
          WHERE customer_id = 1 AND is_current;

          SELECT customer_id, country, valid_from, valid_to, is_current
          FROM dim_customer
          WHERE customer_id = 1
          ORDER BY valid_from;
      - title: Open the next one
        text: |
          It starts on the day that the old one ends. The insert leaves out
          `customer_key`, so the sequence supplies one.
        sql: |
          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          VALUES (1, 'Ana Silva', 'ES',
                  DATE '2026-01-26', DATE '9999-12-31', true);

          SELECT customer_id, country, valid_from, valid_to, is_current
          FROM dim_customer
          WHERE customer_id = 1
          ORDER BY valid_from;

  - title: See what a load changed
    text: |
      Copy the table, run the load, and subtract the copy. `EXCEPT`
      compares whole rows, and treats two NULLs as equal.

      This load adds up as it goes, so it shows changes on every run. A
      safe load would show none the second time.
    sql: |
      CREATE TEMP TABLE earlier AS SELECT * FROM daily_sales;

      UPDATE daily_sales AS d
      SET paid_amount = d.paid_amount + s.amount
      FROM clean_stage AS s
      WHERE s.order_date = d.sales_date AND s.status = 'paid';

      SELECT * FROM daily_sales
      EXCEPT
      SELECT * FROM earlier;

labs:
  - id: load-changed-customers
    title: Update only what changed
    kind: load
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE dw_customers (
          customer_id INTEGER PRIMARY KEY,
          name        TEXT NOT NULL,
          country     TEXT CHECK (country <> ''),
          changed_on  DATE NOT NULL  -- when the profile last really changed
        );
        CREATE TABLE customer_changes (
          customer_id INTEGER PRIMARY KEY,
          name        TEXT NOT NULL,
          country     TEXT CHECK (country <> ''),
          changed_on  DATE NOT NULL  -- when the profile was saved
        );
      rows:
        dw_customers: |
          customer_id,name,country,changed_on
          1,Ana Silva,PT,2025-09-15
          2,Ben Okafor,GB,2025-04-10
          3,Chen Wei,,2025-06-01
          4,Dara Novak,CZ,2025-10-05
          5,Eli Haddad,FR,2025-11-20
          7,Gita Rao,IN,2025-12-02
        customer_changes: |
          customer_id,name,country,changed_on
          1,Ana Silva,ES,2026-01-26
          2,Benjamin Okafor,GB,2026-01-26
          3,Chen Wei,SG,2026-01-26
          4,Dara Novak,CZ,2026-01-26
          5,Eli Haddad,,2026-01-26
          6,Farah Khan,NL,2026-01-26
      assume:
        - |
          SELECT s.* FROM customer_changes AS s
          JOIN dw_customers AS t ON t.customer_id = s.customer_id
          WHERE s.changed_on <= t.changed_on
      repair: |
        UPDATE customer_changes AS s
        SET changed_on = t.changed_on + 1
        FROM dw_customers AS t
        WHERE t.customer_id = s.customer_id
          AND s.changed_on <= t.changed_on;
    tables: [dw_customers, customer_changes]
    task: |
      Chen gave us a country yesterday, and the profile job ignored it.
      The job is in the editor. Can you fix it?

      `customer_changes` has a row for everyone who pressed "save", even
      if they edited nothing. It is always later than the stored row.

      - If `name` or `country` differs from `dw_customers`, copy `name`,
        `country` and `changed_on` from the change.
      - Compare exactly: letter case and spaces count.
      - NULL is a value: gaining or losing a country is a change, and
        NULL to NULL is not.
      - If neither differs, leave the row alone, `changed_on` included.
      - Add and remove nobody. Another job loads new customers.

      A second run must change nothing.
    writes:
      dw_customers:
        key: customer_id
    cases:
      - name: saved again with no country
        rows:
          dw_customers: |
            customer_id,name,country,changed_on
            3,Chen Wei,,2025-06-01
            4,Dara Novak,CZ,2025-10-05
          customer_changes: |
            customer_id,name,country,changed_on
            3,Chen Wei,,2026-01-26
            4,Dara Horak,,2026-01-26
      - name: names corrected only in case or spacing
        rows:
          dw_customers: |
            customer_id,name,country,changed_on
            1,ana silva,PT,2025-09-15
            2," Ben Okafor ",GB,2025-04-10
          customer_changes: |
            customer_id,name,country,changed_on
            1,Ana Silva,PT,2026-01-26
            2,Ben Okafor,GB,2026-01-26
    starter: |
      UPDATE dw_customers AS t
      SET name       = s.name,
          country    = s.country,
          changed_on = s.changed_on
      FROM customer_changes AS s
      WHERE s.customer_id = t.customer_id
        AND (s.name <> t.name OR s.country <> t.country);
    solution: |
      UPDATE dw_customers AS t
      SET name       = s.name,
          country    = s.country,
          changed_on = s.changed_on
      FROM customer_changes AS s
      WHERE s.customer_id = t.customer_id
        AND (s.name <> t.name OR s.country IS DISTINCT FROM t.country);
    expected: expected/load-changed-customers.csv
    hints:
      - >-
        Run `SELECT 'SG' <> NULL`. What does `WHERE` do with that result?
      - >-
        `a IS DISTINCT FROM b` is like `a <> b`, but it is always true or
        false. Only one of the two columns needs it.
    mistakes:
      - name: compared countries with <>
        message: >-
          `<>` is never true when one side is NULL. A customer who gains or
          loses a country keeps the old value, and no error says so.
        sql: |
          UPDATE dw_customers AS t
          SET name       = s.name,
              country    = s.country,
              changed_on = s.changed_on
          FROM customer_changes AS s
          WHERE s.customer_id = t.customer_id
            AND (s.name <> t.name OR s.country <> t.country);
      - name: updated every saved profile
        message: >-
          `changed_on` moves for customers who changed nothing, so every job
          that reads recent changes processes them again.
        sql: |
          UPDATE dw_customers AS t
          SET name       = s.name,
              country    = s.country,
              changed_on = s.changed_on
          FROM customer_changes AS s
          WHERE s.customer_id = t.customer_id;
      - name: kept a removed country
        message: >-
          `COALESCE` reads NULL as "no news". Here it means that the
          customer removed the country, and the warehouse goes on reporting
          it.
        sql: |
          UPDATE dw_customers AS t
          SET name       = s.name,
              country    = COALESCE(s.country, t.country),
              changed_on = s.changed_on
          FROM customer_changes AS s
          WHERE s.customer_id = t.customer_id
            AND (s.name <> t.name OR s.country IS DISTINCT FROM t.country);
      - name: needed both columns to differ
        message: >-
          Most edits touch one column. With `AND`, nearly all of them are
          dropped.
        sql: |
          UPDATE dw_customers AS t
          SET name       = s.name,
              country    = s.country,
              changed_on = s.changed_on
          FROM customer_changes AS s
          WHERE s.customer_id = t.customer_id
            AND (s.name <> t.name AND s.country IS DISTINCT FROM t.country);
    also_right:
      - |
        MERGE INTO dw_customers AS t
        USING (
          SELECT customer_id, name, country FROM customer_changes
          EXCEPT
          SELECT customer_id, name, country FROM dw_customers
        ) AS d ON d.customer_id = t.customer_id
        WHEN MATCHED THEN
          UPDATE SET name = d.name, country = d.country,
                     changed_on = (
                       SELECT c.changed_on FROM customer_changes AS c
                       WHERE c.customer_id = d.customer_id
                     );
      - |
        INSERT INTO dw_customers
        SELECT * FROM customer_changes
        WHERE customer_id IN (SELECT customer_id FROM dw_customers)
        ON CONFLICT (customer_id) DO UPDATE
        SET name = excluded.name,
            country = excluded.country,
            changed_on = excluded.changed_on
        WHERE excluded.name <> dw_customers.name
           OR COALESCE(excluded.country, '')
              <> COALESCE(dw_customers.country, '');
    debrief: |
      Compare every nullable column with `IS DISTINCT FROM`.

      Skipping unchanged rows also saves work. PostgreSQL writes a new
      copy of each row that an `UPDATE` matches, even when every value
      stays the same.

  - id: load-orders-on-conflict
    title: Upsert from a dirty stage
    kind: load
    tables: [orders_stage, dw_orders]
    task: |
      The batch of the 27th is still in `orders_stage`, with its repeats
      and its missing keys. Please load it into `dw_orders` with
      `INSERT ... ON CONFLICT`.

      - Ignore staged rows whose `order_id` is NULL.
      - Of an order's staged rows, use the one with the newest
        `updated_at`. A tie goes to the highest `load_seq`.
      - Insert it if the order is new.
      - If it is strictly newer than the stored row, copy all its values,
        NULLs included. Otherwise leave the stored row alone.
      - Delete no orders, and leave `orders_stage` as it is.

      A second run must change nothing.
    writes:
      dw_orders:
        key: order_id
        version: updated_at
    requires: [ON CONFLICT]
    starter: |
      -- This adds new orders, but never updates one.
      INSERT INTO dw_orders (order_id, customer_id, status, amount,
                             order_date, updated_at)
      SELECT order_id, customer_id, status, amount, order_date, updated_at
      FROM orders_stage
      WHERE order_id IS NOT NULL
      ON CONFLICT (order_id) DO NOTHING;
    cases:
      - name: a newer row whose amount is unknown
        rows:
          dw_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,40.00,2026-01-19,2026-01-19 09:00:00
          orders_stage: |
            order_id,customer_id,status,amount,order_date,updated_at,load_seq
            101,1,paid,,2026-01-19,2026-01-26 09:00:00,1
    solution: |
      INSERT INTO dw_orders (order_id, customer_id, status, amount,
                             order_date, updated_at)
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
      ON CONFLICT (order_id) DO UPDATE
      SET customer_id = excluded.customer_id,
          status      = excluded.status,
          amount      = excluded.amount,
          order_date  = excluded.order_date,
          updated_at  = excluded.updated_at
      WHERE excluded.updated_at > dw_orders.updated_at;
    expected: expected/load-orders-on-conflict.csv
    hints:
      - >-
        There are two contests. First the staged rows of an order compete
        with each other. Then the winner competes with the stored row.
      - >-
        Number each order's rows with `ROW_NUMBER()` in a subquery, and
        insert from those numbered 1.
      - >-
        In `DO UPDATE`, set all five columns from `excluded`, and end with
        `WHERE excluded.updated_at > dw_orders.updated_at`.
    mistakes:
      - name: left out the version guard
        message: >-
          A late copy overwrites a newer row, so a paid order goes back to
          `pending`.
        sql: |
          INSERT INTO dw_orders (order_id, customer_id, status, amount,
                                 order_date, updated_at)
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
          ON CONFLICT (order_id) DO UPDATE
          SET customer_id = excluded.customer_id,
              status      = excluded.status,
              amount      = excluded.amount,
              order_date  = excluded.order_date,
              updated_at  = excluded.updated_at;
      - name: upserted without deduping
        message: >-
          The guard does not choose between two staged rows of one order.
          PostgreSQL refuses the statement, and nothing is loaded.
        sql: |
          INSERT INTO dw_orders (order_id, customer_id, status, amount,
                                 order_date, updated_at)
          SELECT order_id, customer_id, status, amount, order_date, updated_at
          FROM orders_stage
          WHERE order_id IS NOT NULL
          ON CONFLICT (order_id) DO UPDATE
          SET customer_id = excluded.customer_id,
              status      = excluded.status,
              amount      = excluded.amount,
              order_date  = excluded.order_date,
              updated_at  = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;
      - name: let an equal timestamp win
        message: >-
          With `>=`, a row that is no newer replaces the stored one. What
          the warehouse holds then depends on which batch ran last.
        sql: |
          INSERT INTO dw_orders (order_id, customer_id, status, amount,
                                 order_date, updated_at)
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
          ON CONFLICT (order_id) DO UPDATE
          SET customer_id = excluded.customer_id,
              status      = excluded.status,
              amount      = excluded.amount,
              order_date  = excluded.order_date,
              updated_at  = excluded.updated_at
          WHERE excluded.updated_at >= dw_orders.updated_at;
      - name: did not store the new updated_at
        message: >-
          The stored version never advances, so the guard will let an older
          copy through tomorrow.
        sql: |
          INSERT INTO dw_orders (order_id, customer_id, status, amount,
                                 order_date, updated_at)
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
          ON CONFLICT (order_id) DO UPDATE
          SET customer_id = excluded.customer_id,
              status      = excluded.status,
              amount      = excluded.amount,
              order_date  = excluded.order_date
          WHERE excluded.updated_at > dw_orders.updated_at;
      - name: loaded the last row to arrive
        message: >-
          A delayed copy arrives last but is not the newest. It pushes the
          real update out of the batch.
        sql: |
          INSERT INTO dw_orders (order_id, customer_id, status, amount,
                                 order_date, updated_at)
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
          ON CONFLICT (order_id) DO UPDATE
          SET customer_id = excluded.customer_id,
              status      = excluded.status,
              amount      = excluded.amount,
              order_date  = excluded.order_date,
              updated_at  = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;
    also_right:
      - |
        INSERT INTO dw_orders
        SELECT DISTINCT ON (order_id)
               order_id, customer_id, status, amount, order_date, updated_at
        FROM orders_stage
        WHERE order_id IS NOT NULL
        ORDER BY order_id, updated_at DESC, load_seq DESC
        ON CONFLICT (order_id) DO UPDATE
        SET customer_id = excluded.customer_id,
            status      = excluded.status,
            amount      = excluded.amount,
            order_date  = excluded.order_date,
            updated_at  = excluded.updated_at
        WHERE excluded.updated_at > dw_orders.updated_at;
      - |
        BEGIN;

        DELETE FROM dw_orders AS t
        WHERE EXISTS (
          SELECT 1 FROM orders_stage AS s
          WHERE s.order_id = t.order_id AND s.updated_at > t.updated_at
        );

        INSERT INTO dw_orders
        SELECT order_id, customer_id, status, amount, order_date, updated_at
        FROM orders_stage AS a
        WHERE order_id IS NOT NULL
          AND NOT EXISTS (
            SELECT 1 FROM orders_stage AS b
            WHERE b.order_id = a.order_id
              AND (b.updated_at, b.load_seq) > (a.updated_at, a.load_seq)
          )
        ON CONFLICT DO NOTHING;

        COMMIT;
    debrief: |
      The dedupe settles conflicts within a batch. The guard settles
      conflicts between batches. Neither can do the other's job.

      It is all one statement, so it succeeds or fails as a whole
      without `BEGIN` and `COMMIT`.

  - id: load-orders-with-merge
    title: The same load with MERGE
    kind: load
    tables: [orders_stage, dw_orders]
    task: |
      We are moving our loads to `MERGE`, which more warehouses accept
      than `ON CONFLICT`. The first draft is in the editor. It sent
      order 106 back to `pending`, and loaded the wrong amount for 109.

      Please make it load `orders_stage` into `dw_orders` by these rules:

      - Ignore staged rows whose `order_id` is NULL.
      - Of an order's staged rows, use the one with the newest
        `updated_at`. A tie goes to the highest `load_seq`.
      - Insert it if the order is new.
      - If it is strictly newer than the stored row, copy all its values,
        NULLs included. Otherwise leave the stored row alone.
      - Delete no orders, and leave `orders_stage` as it is.

      A second run must change nothing.
    writes:
      dw_orders:
        key: order_id
        version: updated_at
    requires: [MERGE]
    starter: |
      MERGE INTO dw_orders AS t
      USING (
        SELECT *
        FROM (
          SELECT *,
                 ROW_NUMBER() OVER (
                   PARTITION BY order_id
                   ORDER BY load_seq
                 ) AS rn
          FROM orders_stage
          WHERE order_id IS NOT NULL
        ) AS ranked
        WHERE rn = 1
      ) AS s ON s.order_id = t.order_id
      WHEN MATCHED THEN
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
    cases:
      - name: a newer row whose amount is unknown
        rows:
          dw_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,40.00,2026-01-19,2026-01-19 09:00:00
          orders_stage: |
            order_id,customer_id,status,amount,order_date,updated_at,load_seq
            101,1,paid,,2026-01-19,2026-01-26 09:00:00,1
    solution: |
      MERGE INTO dw_orders AS t
      USING (
        SELECT *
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
      ) AS s ON s.order_id = t.order_id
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
    expected: expected/load-orders-with-merge.csv
    hints:
      - >-
        The source keeps the row of each order that is numbered 1. Which row
        does the draft's sort put first?
      - >-
        The version guard goes in `WHEN MATCHED AND ... THEN`. Keep the `ON`
        clause for the key alone.
    mistakes:
      - name: put the guard in ON
        message: >-
          A stale row then fails to match, so `MERGE` takes it for a new
          order. The insert hits the primary key, or doubles the order in a
          table that has none.
        sql: |
          MERGE INTO dw_orders AS t
          USING (
            SELECT *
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
          ) AS s ON s.order_id = t.order_id AND s.updated_at > t.updated_at
          WHEN MATCHED THEN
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
      - name: updated every match
        message: >-
          Any old batch that is replayed rolls its orders back to how they
          were then.
        sql: |
          MERGE INTO dw_orders AS t
          USING (
            SELECT *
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
          ) AS s ON s.order_id = t.order_id
          WHEN MATCHED THEN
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
      - name: merged the raw stage
        message: >-
          `MERGE` does not dedupe. Two rows of a new order are both
          inserted, and two updates of one order are an error in PostgreSQL.
        sql: |
          MERGE INTO dw_orders AS t
          USING (
            SELECT * FROM orders_stage WHERE order_id IS NOT NULL
          ) AS s ON s.order_id = t.order_id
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
      - name: gave a tie to the first arrival
        message: >-
          A correction sent within the same second loses to the row that it
          corrects, and the guard then keeps it out for good.
        sql: |
          MERGE INTO dw_orders AS t
          USING (
            SELECT *
            FROM (
              SELECT *,
                     ROW_NUMBER() OVER (
                       PARTITION BY order_id
                       ORDER BY updated_at DESC, load_seq
                     ) AS rn
              FROM orders_stage
              WHERE order_id IS NOT NULL
            ) AS ranked
            WHERE rn = 1
          ) AS s ON s.order_id = t.order_id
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
      - name: filled NULLs from the stored row
        message: >-
          A value that the shop cleared lives on, in a row that mixes two
          versions of the order.
        sql: |
          MERGE INTO dw_orders AS t
          USING (
            SELECT *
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
          ) AS s ON s.order_id = t.order_id
          WHEN MATCHED AND s.updated_at > t.updated_at THEN
            UPDATE SET customer_id = COALESCE(s.customer_id, t.customer_id),
                       status      = s.status,
                       amount      = COALESCE(s.amount, t.amount),
                       order_date  = s.order_date,
                       updated_at  = s.updated_at
          WHEN NOT MATCHED THEN
            INSERT (order_id, customer_id, status, amount,
                    order_date, updated_at)
            VALUES (s.order_id, s.customer_id, s.status, s.amount,
                    s.order_date, s.updated_at);
    also_right:
      - |
        MERGE INTO dw_orders AS t
        USING (
          SELECT DISTINCT ON (order_id)
                 order_id, customer_id, status, amount, order_date, updated_at
          FROM orders_stage
          WHERE order_id IS NOT NULL
          ORDER BY order_id, updated_at DESC, load_seq DESC
        ) AS s ON s.order_id = t.order_id
        WHEN MATCHED AND s.updated_at <= t.updated_at THEN DO NOTHING
        WHEN MATCHED THEN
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
      - |
        CREATE TEMP TABLE winners AS
        SELECT order_id, customer_id, status, amount, order_date, updated_at
        FROM orders_stage AS a
        WHERE order_id IS NOT NULL
          AND NOT EXISTS (
            SELECT 1 FROM orders_stage AS b
            WHERE b.order_id = a.order_id
              AND (b.updated_at, b.load_seq) > (a.updated_at, a.load_seq)
          );

        DELETE FROM winners AS w
        USING dw_orders AS t
        WHERE t.order_id = w.order_id AND t.updated_at >= w.updated_at;

        MERGE INTO dw_orders AS t
        USING winners AS s ON s.order_id = t.order_id
        WHEN MATCHED THEN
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
    debrief: |
      `ON` answers "is this the same order?" and `WHEN` answers "what do
      we do about it?". Mix the two, and stale rows look like new ones.

      `MERGE` needs no unique index, but in PostgreSQL two that run at
      once can both try to insert the same key. `ON CONFLICT` handles
      that race; with `MERGE`, run one load at a time.

  - id: load-sales-backfill
    title: Backfill a range in a transaction
    kind: load
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE dw_orders (
          order_id   INTEGER PRIMARY KEY,
          status     TEXT NOT NULL
            CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
          amount     DECIMAL(10, 2) CHECK (amount >= 0),
          order_date DATE NOT NULL
        );
        CREATE TABLE daily_sales (
          sales_date  DATE PRIMARY KEY,
          paid_orders INTEGER NOT NULL CHECK (paid_orders > 0),
          paid_amount DECIMAL(12, 2) NOT NULL CHECK (paid_amount >= 0)
        );
        CREATE TABLE run_params (
          id        INTEGER PRIMARY KEY CHECK (id = 1),
          first_day DATE NOT NULL,
          last_day  DATE NOT NULL,
          CHECK (first_day <= last_day)
        );
      rows:
        dw_orders: |
          order_id,status,amount,order_date
          100,paid,50.00,2026-01-18
          101,shipped,120.00,2026-01-19
          102,paid,80.00,2026-01-19
          103,paid,,2026-01-19
          104,cancelled,45.50,2026-01-20
          105,paid,200.00,2026-01-21
          106,paid,60.00,2026-01-22
        daily_sales: |
          sales_date,paid_orders,paid_amount
          2026-01-18,2,75.00
          2026-01-19,3,200.00
          2026-01-20,1,45.50
          2026-01-22,1,60.00
        run_params: |
          id,first_day,last_day
          1,2026-01-19,2026-01-21
      assume:
        - |
          SELECT 'run_params is empty' AS problem
          WHERE NOT EXISTS (SELECT 1 FROM run_params)
      repair: |
        INSERT INTO run_params
        SELECT 1, COALESCE(MIN(order_date), DATE '2026-01-19'),
               COALESCE(MIN(order_date) + 2, DATE '2026-01-21')
        FROM dw_orders
        ON CONFLICT DO NOTHING;
    tables: [dw_orders, daily_sales, run_params]
    task: |
      The only order of 20 January was cancelled. We ran the backfill,
      and the dashboard still shows the sale. Please rewrite the job.

      Rebuild `daily_sales` from `dw_orders`, for the days from
      `first_day` to `last_day` in the one row of `run_params`. Both
      ends are included.

      - Use orders whose `status` is exactly `paid`, by `order_date`.
      - `paid_orders` counts them and `paid_amount` adds them up. An
        order with a NULL `amount` counts, and adds 0.
      - A day in the range with no paid order must have **no row**.
      - Leave days outside the range alone, even if they look wrong.

      The dashboard reads this table all day. If the job stops after any
      statement, the table must be untouched or fully rebuilt. A second
      run must change nothing.
    writes:
      daily_sales:
        key: sales_date
    atomic: true
    cases:
      - name: a free order, and a right total with a wrong count
        rows:
          dw_orders: |
            order_id,status,amount,order_date
            101,paid,0.00,2026-01-19
            102,paid,30.00,2026-01-20
          daily_sales: |
            sales_date,paid_orders,paid_amount
            2026-01-20,2,30.00
          run_params: |
            id,first_day,last_day
            1,2026-01-19,2026-01-21
      - name: equal amounts, unknown amounts and the edges of the range
        rows:
          dw_orders: |
            order_id,status,amount,order_date
            101,paid,40.00,2026-01-19
            102,paid,40.00,2026-01-19
            103,paid,15.50,2026-01-19
            104,paid,,2026-01-20
            105,pending,30.00,2026-01-21
            106,paid,60.00,2026-01-22
          daily_sales: |
            sales_date,paid_orders,paid_amount
            2026-01-18,1,10.00
            2026-01-21,1,30.00
          run_params: |
            id,first_day,last_day
            1,2026-01-19,2026-01-21
      - name: one day, and no orders left
        rows:
          daily_sales: |
            sales_date,paid_orders,paid_amount
            2026-01-20,1,45.50
            2026-01-21,1,30.00
          run_params: |
            id,first_day,last_day
            1,2026-01-20,2026-01-20
    starter: |
      INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
      SELECT o.order_date, COUNT(*), COALESCE(SUM(o.amount), 0)
      FROM dw_orders AS o
      JOIN run_params AS p
        ON o.order_date BETWEEN p.first_day AND p.last_day
      WHERE o.status = 'paid'
      GROUP BY o.order_date
      ON CONFLICT (sales_date) DO UPDATE
      SET paid_orders = excluded.paid_orders,
          paid_amount = excluded.paid_amount;
    solution: |
      BEGIN;

      DELETE FROM daily_sales AS d
      USING run_params AS p
      WHERE d.sales_date BETWEEN p.first_day AND p.last_day;

      INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
      SELECT o.order_date, COUNT(*), COALESCE(SUM(o.amount), 0)
      FROM dw_orders AS o
      JOIN run_params AS p
        ON o.order_date BETWEEN p.first_day AND p.last_day
      WHERE o.status = 'paid'
      GROUP BY o.order_date;

      COMMIT;
    expected: expected/load-sales-backfill.csv
    hints:
      - >-
        The `SELECT` has no row for the 20th, so the upsert never visits
        that day. Which statement can remove a row?
      - >-
        Delete the whole range, then insert it afresh. Use the same bounds
        in both statements.
      - >-
        `DELETE FROM daily_sales USING run_params WHERE ...` can read the
        bounds. Put `BEGIN` before the delete and `COMMIT` after the insert.
    mistakes:
      - name: upserted without deleting
        message: >-
          A day that lost its last paid order is not in the new totals, so
          its old revenue stays on the dashboard.
        sql: |
          INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
          SELECT o.order_date, COUNT(*), COALESCE(SUM(o.amount), 0)
          FROM dw_orders AS o
          JOIN run_params AS p
            ON o.order_date BETWEEN p.first_day AND p.last_day
          WHERE o.status = 'paid'
          GROUP BY o.order_date
          ON CONFLICT (sales_date) DO UPDATE
          SET paid_orders = excluded.paid_orders,
              paid_amount = excluded.paid_amount;
      - name: used no transaction
        message: >-
          Between the delete and the insert, the range is empty. A crash
          there leaves it empty until somebody notices.
        sql: |
          DELETE FROM daily_sales AS d
          USING run_params AS p
          WHERE d.sales_date BETWEEN p.first_day AND p.last_day;

          INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
          SELECT o.order_date, COUNT(*), COALESCE(SUM(o.amount), 0)
          FROM dw_orders AS o
          JOIN run_params AS p
            ON o.order_date BETWEEN p.first_day AND p.last_day
          WHERE o.status = 'paid'
          GROUP BY o.order_date;
      - name: deleted outside the range
        message: >-
          The insert restores only the range. Every other day of sales
          history is lost.
        sql: |
          BEGIN;

          DELETE FROM daily_sales;

          INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
          SELECT o.order_date, COUNT(*), COALESCE(SUM(o.amount), 0)
          FROM dw_orders AS o
          JOIN run_params AS p
            ON o.order_date BETWEEN p.first_day AND p.last_day
          WHERE o.status = 'paid'
          GROUP BY o.order_date;

          COMMIT;
      - name: counted amounts instead of orders
        message: >-
          `COUNT(amount)` skips orders whose amount is NULL, so the
          dashboard shows fewer orders than the shop took.
        sql: |
          BEGIN;

          DELETE FROM daily_sales AS d
          USING run_params AS p
          WHERE d.sales_date BETWEEN p.first_day AND p.last_day;

          INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
          SELECT o.order_date, COUNT(o.amount), COALESCE(SUM(o.amount), 0)
          FROM dw_orders AS o
          JOIN run_params AS p
            ON o.order_date BETWEEN p.first_day AND p.last_day
          WHERE o.status = 'paid'
          GROUP BY o.order_date;

          COMMIT;
      - name: left out the last day
        message: >-
          The last day keeps its old totals, although the run reports that
          it was rebuilt.
        sql: |
          BEGIN;

          DELETE FROM daily_sales AS d
          USING run_params AS p
          WHERE d.sales_date >= p.first_day AND d.sales_date < p.last_day;

          INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
          SELECT o.order_date, COUNT(*), COALESCE(SUM(o.amount), 0)
          FROM dw_orders AS o
          JOIN run_params AS p
            ON o.order_date >= p.first_day AND o.order_date < p.last_day
          WHERE o.status = 'paid'
          GROUP BY o.order_date;

          COMMIT;
    also_right:
      - |
        BEGIN;

        INSERT INTO daily_sales (sales_date, paid_orders, paid_amount)
        SELECT o.order_date, COUNT(*), COALESCE(SUM(o.amount), 0)
        FROM dw_orders AS o
        JOIN run_params AS p
          ON o.order_date BETWEEN p.first_day AND p.last_day
        WHERE o.status = 'paid'
        GROUP BY o.order_date
        ON CONFLICT (sales_date) DO UPDATE
        SET paid_orders = excluded.paid_orders,
            paid_amount = excluded.paid_amount;

        DELETE FROM daily_sales
        WHERE sales_date >= (SELECT first_day FROM run_params)
          AND sales_date <= (SELECT last_day FROM run_params)
          AND sales_date NOT IN (
            SELECT order_date FROM dw_orders WHERE status = 'paid'
          );

        COMMIT;
      - |
        MERGE INTO daily_sales AS t
        USING (
          SELECT days.d, COUNT(o.order_id) AS n,
                 SUM(COALESCE(o.amount, 0)) AS total
          FROM (
            SELECT sales_date AS d FROM daily_sales
            UNION
            SELECT order_date FROM dw_orders
          ) AS days
          JOIN run_params ON days.d BETWEEN first_day AND last_day
          LEFT JOIN dw_orders AS o
            ON o.order_date = days.d AND o.status = 'paid'
          GROUP BY days.d
        ) AS s ON s.d = t.sales_date
        WHEN MATCHED AND s.n = 0 THEN DELETE
        WHEN MATCHED THEN
          UPDATE SET paid_orders = s.n, paid_amount = s.total
        WHEN NOT MATCHED AND s.n > 0 THEN
          INSERT VALUES (s.d, s.n, s.total);
    debrief: |
      An upsert corrects only the rows that its source still has.
      Delete-and-insert replaces a whole slice, so it also removes what
      should no longer be there.

      Take the slice from the run's parameters. If you take it from the
      new rows, the empty days are missed again.

  - id: load-scd2-versions
    title: Close a version, open a version
    kind: load
    tables: [customer_changes, dim_customer]
    task: |
      Finance reports by the country that a customer lived in at the
      time. Please load `customer_changes` into `dim_customer` and keep
      that history.

      - If `country` differs from the customer's **current** version,
        close that version: `valid_to` becomes `changed_on`, and
        `is_current` false. Then open a new one.
      - NULL is a value here, and differs from `''`. A move back to an
        earlier country is a change like any other.
      - For a customer with no version, just open one.
      - If the country is the same, do nothing, even if `name` differs.

      A new version takes `name` and `country` from the change. It is
      current, from `changed_on` to 9999-12-31. Leave `customer_key` to
      its default. Change nothing else in existing rows.

      Before the load, each stored customer has exactly one current
      version, which began before their `changed_on`.

      The load must be all or nothing, and a second run must change
      nothing.
    writes:
      dim_customer:
        key: [customer_id, valid_from]
        surrogate: customer_key
    atomic: true
    cases:
      - name: moves to and from an unknown country
        rows:
          dim_customer: |
            customer_key,customer_id,name,country,valid_from,valid_to,is_current
            1,1,Ana Silva,ES,2025-03-01,2025-09-15,false
            2,1,Ana Costa,PT,2025-09-15,9999-12-31,true
            3,2,Ben Okafor,GB,2025-04-10,9999-12-31,true
            4,3,Chen Wei,,2025-06-01,9999-12-31,true
          customer_changes: |
            customer_id,name,country,changed_on
            1,Ana Costa,PT,2026-01-26
            2,Benjamin Okafor,,2026-01-26
            3,Wei Chen,,2026-01-26
            6,Farah Khan,,2026-01-26
      - name: an empty country is not an unknown one
        rows:
          dim_customer: |
            customer_key,customer_id,name,country,valid_from,valid_to,is_current
            1,1,Ana Silva,"",2025-03-01,9999-12-31,true
            2,3,Chen Wei,,2025-06-01,9999-12-31,true
          customer_changes: |
            customer_id,name,country,changed_on
            1,Ana Silva,,2026-01-26
            3,Chen Wei,"",2026-01-26
    starter: |
      BEGIN;

      -- Step 1: close the versions that are out of date.

      -- Step 2: open a version for everyone who has no current one.
      INSERT INTO dim_customer (customer_id, name, country,
                                valid_from, valid_to, is_current)
      SELECT c.customer_id, c.name, c.country,
             c.changed_on, DATE '9999-12-31', true
      FROM customer_changes AS c
      WHERE NOT EXISTS (
        SELECT 1 FROM dim_customer AS d
        WHERE d.customer_id = c.customer_id AND d.is_current
      );

      COMMIT;
    solution: |
      BEGIN;

      UPDATE dim_customer AS d
      SET valid_to = c.changed_on, is_current = false
      FROM customer_changes AS c
      WHERE c.customer_id = d.customer_id
        AND d.is_current
        AND c.country IS DISTINCT FROM d.country;

      INSERT INTO dim_customer (customer_id, name, country,
                                valid_from, valid_to, is_current)
      SELECT c.customer_id, c.name, c.country,
             c.changed_on, DATE '9999-12-31', true
      FROM customer_changes AS c
      WHERE NOT EXISTS (
        SELECT 1 FROM dim_customer AS d
        WHERE d.customer_id = c.customer_id AND d.is_current
      );

      COMMIT;
    expected: expected/load-scd2-versions.csv
    hints:
      - >-
        Once you have closed a customer's version, they have no current row,
        just like a new customer. One insert serves both.
      - >-
        Step 1 is an `UPDATE ... FROM customer_changes`. It needs three
        conditions: same customer, current version, different country.
      - >-
        Compare with `IS DISTINCT FROM`, or Chen's move from NULL to SG is
        missed.
    mistakes:
      - name: missed changes to or from NULL
        message: >-
          `<>` cannot see a country being added or removed. That customer's
          sales stay under the old value from now on.
        sql: |
          BEGIN;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND c.country <> d.country;

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          COMMIT;
      - name: closed old versions again
        message: >-
          Without `is_current`, versions that ended long ago get a new end
          date. They overlap their successors, and past sales are counted
          twice.
        sql: |
          BEGIN;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND c.country IS DISTINCT FROM d.country;

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          COMMIT;
      - name: missed a return to an earlier country
        message: >-
          An old version with the same country blocks the insert. A customer
          who moves back is closed and never reopened.
        sql: |
          BEGIN;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND c.country IS DISTINCT FROM d.country;

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id
              AND d.country IS NOT DISTINCT FROM c.country
          );

          COMMIT;
      - name: opened a version for every save
        message: >-
          Saves that change no country fill the dimension with versions, and
          a retry adds one that lasts no time at all.
        sql: |
          BEGIN;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current;

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          COMMIT;
      - name: used no transaction
        message: >-
          A crash after the first step leaves customers with no current
          version, and they vanish from today's reports.
        sql: |
          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND c.country IS DISTINCT FROM d.country;

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );
    also_right:
      - |
        CREATE TEMP TABLE moves AS
        SELECT c.*, d.customer_key AS old_key
        FROM customer_changes AS c
        LEFT JOIN dim_customer AS d
          ON d.customer_id = c.customer_id
         AND d.valid_to = DATE '9999-12-31'
        WHERE d.customer_key IS NULL OR d.country IS DISTINCT FROM c.country;

        BEGIN;

        INSERT INTO dim_customer (customer_id, name, country,
                                  valid_from, valid_to, is_current)
        SELECT customer_id, name, country, changed_on, '9999-12-31', true
        FROM moves;

        UPDATE dim_customer
        SET is_current = false,
            valid_to = (
              SELECT changed_on FROM moves WHERE old_key = customer_key
            )
        WHERE customer_key IN (SELECT old_key FROM moves);

        COMMIT;
      - |
        MERGE INTO dim_customer AS t
        USING (
          SELECT c.*, d.customer_key AS old_key
          FROM customer_changes AS c
          JOIN dim_customer AS d ON d.customer_id = c.customer_id
          WHERE d.is_current AND d.country IS DISTINCT FROM c.country
          UNION ALL
          SELECT c.*, NULL
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
              AND d.country IS NOT DISTINCT FROM c.country
          )
        ) AS s ON s.old_key = t.customer_key
        WHEN MATCHED THEN
          UPDATE SET valid_to = s.changed_on, is_current = false
        WHEN NOT MATCHED THEN
          INSERT (customer_id, name, country,
                  valid_from, valid_to, is_current)
          VALUES (s.customer_id, s.name, s.country,
                  s.changed_on, DATE '9999-12-31', true);
    debrief: |
      Close, then open. On a retry, the current version already has the
      new country, so the first step closes nothing and the second finds
      nobody to open.

      Compare with the current version alone. Ana's ES, PT, ES is three
      versions, although two of them look alike.

  - id: load-scd1-name-scd2-country
    title: Overwrite one column, track another
    kind: load
    tables: [customer_changes, dim_customer]
    task: |
      Ben is now Benjamin, but our reports have not noticed. Nobody needs
      a history of names, so please extend the load of `dim_customer` to
      treat the two columns of `customer_changes` differently.

      **`name` is Type 1.** Write the change's name into **every** version
      of that customer, closed ones too, whether or not they moved. A
      name alone never opens a version.

      **`country` is Type 2.** If it differs from the current version's
      (NULL is a value, and differs from `''`), close that version with
      `valid_to = changed_on` and `is_current` false, and open a new
      one. For a customer with no version, just open one.

      A new version takes `name` and `country` from the change, and is
      current from `changed_on` to 9999-12-31. Existing versions keep
      their `customer_key`. Customers with no change stay as they are.

      Before the load, each stored customer has exactly one current
      version, which began before their `changed_on`.

      The load must be all or nothing, and a second run must change
      nothing.
    writes:
      dim_customer:
        key: [customer_id, valid_from]
        surrogate: customer_key
    atomic: true
    cases:
      - name: moves to and from an unknown country
        rows:
          dim_customer: |
            customer_key,customer_id,name,country,valid_from,valid_to,is_current
            1,1,Ana Silva,ES,2025-03-01,2025-09-15,false
            2,1,Ana Costa,PT,2025-09-15,9999-12-31,true
            3,2,Ben Okafor,GB,2025-04-10,9999-12-31,true
            4,3,Chen Wei,,2025-06-01,9999-12-31,true
          customer_changes: |
            customer_id,name,country,changed_on
            1,Ana Costa,PT,2026-01-26
            2,Benjamin Okafor,,2026-01-26
            3,Wei Chen,,2026-01-26
            6,Farah Khan,,2026-01-26
      - name: an empty country is not an unknown one
        rows:
          dim_customer: |
            customer_key,customer_id,name,country,valid_from,valid_to,is_current
            1,1,Ana Silva,"",2025-03-01,9999-12-31,true
            2,3,Chen Wei,,2025-06-01,9999-12-31,true
          customer_changes: |
            customer_id,name,country,changed_on
            1,Ana Silva,,2026-01-26
            3,Chen Wei,"",2026-01-26
      - name: a name corrected only in case
        rows:
          dim_customer: |
            customer_key,customer_id,name,country,valid_from,valid_to,is_current
            1,1,ana silva,PT,2025-03-01,9999-12-31,true
          customer_changes: |
            customer_id,name,country,changed_on
            1,Ana Silva,PT,2026-01-26
    starter: |
      BEGIN;

      UPDATE dim_customer AS d
      SET valid_to = c.changed_on, is_current = false
      FROM customer_changes AS c
      WHERE c.customer_id = d.customer_id
        AND d.is_current
        AND c.country IS DISTINCT FROM d.country;

      INSERT INTO dim_customer (customer_id, name, country,
                                valid_from, valid_to, is_current)
      SELECT c.customer_id, c.name, c.country,
             c.changed_on, DATE '9999-12-31', true
      FROM customer_changes AS c
      WHERE NOT EXISTS (
        SELECT 1 FROM dim_customer AS d
        WHERE d.customer_id = c.customer_id AND d.is_current
      );

      COMMIT;
    solution: |
      BEGIN;

      UPDATE dim_customer AS d
      SET name = c.name
      FROM customer_changes AS c
      WHERE c.customer_id = d.customer_id;

      UPDATE dim_customer AS d
      SET valid_to = c.changed_on, is_current = false
      FROM customer_changes AS c
      WHERE c.customer_id = d.customer_id
        AND d.is_current
        AND c.country IS DISTINCT FROM d.country;

      INSERT INTO dim_customer (customer_id, name, country,
                                valid_from, valid_to, is_current)
      SELECT c.customer_id, c.name, c.country,
             c.changed_on, DATE '9999-12-31', true
      FROM customer_changes AS c
      WHERE NOT EXISTS (
        SELECT 1 FROM dim_customer AS d
        WHERE d.customer_id = c.customer_id AND d.is_current
      );

      COMMIT;
    expected: expected/load-scd1-name-scd2-country.csv
    hints:
      - >-
        The two steps for the country are right as they are. The name needs
        a statement of its own.
      - >-
        Add an `UPDATE ... FROM customer_changes` inside the transaction.
        Match on `customer_id`, and on nothing else.
    mistakes:
      - name: renamed only the current version
        message: >-
          Closed versions keep the old name, so a report grouped by name
          splits one customer in two.
        sql: |
          BEGIN;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND c.country IS DISTINCT FROM d.country;

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          UPDATE dim_customer AS d
          SET name = c.name
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id AND d.is_current;

          COMMIT;
      - name: opened a version for a new name
        message: >-
          Every corrected spelling adds a version, and anyone who counts
          versions sees moves that never happened.
        sql: |
          BEGIN;

          UPDATE dim_customer AS d
          SET name = c.name
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id AND NOT d.is_current;

          UPDATE dim_customer AS d
          SET name = c.name, valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND (c.country IS DISTINCT FROM d.country OR c.name <> d.name);

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          COMMIT;
      - name: overwrote the country too
        message: >-
          All of the customer's past sales move to the new country, and last
          year's figures change overnight.
        sql: |
          BEGIN;

          UPDATE dim_customer AS d
          SET name = c.name, country = c.country
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND c.country IS DISTINCT FROM d.country;

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          COMMIT;
      - name: renamed outside the transaction
        message: >-
          A crash in between leaves half of a profile change loaded: the new
          name with the old country.
        sql: |
          UPDATE dim_customer AS d
          SET name = c.name
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id;

          BEGIN;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND c.country IS DISTINCT FROM d.country;

          INSERT INTO dim_customer (customer_id, name, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.name, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM customer_changes AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          COMMIT;
    also_right:
      - |
        CREATE TEMP TABLE moves AS
        SELECT c.*, d.customer_key AS old_key
        FROM customer_changes AS c
        LEFT JOIN dim_customer AS d
          ON d.customer_id = c.customer_id
         AND d.valid_to = DATE '9999-12-31'
        WHERE d.customer_key IS NULL OR d.country IS DISTINCT FROM c.country;

        BEGIN;

        INSERT INTO dim_customer (customer_id, name, country,
                                  valid_from, valid_to, is_current)
        SELECT customer_id, name, country, changed_on, '9999-12-31', true
        FROM moves;

        UPDATE dim_customer
        SET is_current = false,
            valid_to = (
              SELECT changed_on FROM moves WHERE old_key = customer_key
            )
        WHERE customer_key IN (SELECT old_key FROM moves);

        UPDATE dim_customer AS d
        SET name = COALESCE((
          SELECT c.name FROM customer_changes AS c
          WHERE c.customer_id = d.customer_id
        ), d.name);

        COMMIT;
      - |
        BEGIN;

        MERGE INTO dim_customer AS t
        USING customer_changes AS s ON s.customer_id = t.customer_id
        WHEN MATCHED AND t.is_current
             AND t.country IS DISTINCT FROM s.country THEN
          UPDATE SET name = s.name, valid_to = s.changed_on,
                     is_current = false
        WHEN MATCHED AND t.name <> s.name THEN
          UPDATE SET name = s.name;

        MERGE INTO dim_customer AS t
        USING customer_changes AS s
          ON s.customer_id = t.customer_id AND t.is_current
        WHEN NOT MATCHED THEN
          INSERT (customer_id, name, country,
                  valid_from, valid_to, is_current)
          VALUES (s.customer_id, s.name, s.country,
                  s.changed_on, DATE '9999-12-31', true);

        COMMIT;
    debrief: |
      The type belongs to the column, not to the table. For each one,
      ask whether last year's report should show the old value (Type 2)
      or the new one (Type 1).

      On a large dimension, add `AND d.name <> c.name` to the rename. The
      result is the same, and fewer rows are written.

  - id: load-scd2-catch-up
    title: Catch up on a week of changes
    kind: load
    dataset:
      engine: postgres
      schema: |
        CREATE SEQUENCE customer_key_seq START 100;
        CREATE TABLE dim_customer (
          customer_key INTEGER PRIMARY KEY
            DEFAULT nextval('customer_key_seq'),
          customer_id  INTEGER NOT NULL,
          country      TEXT CHECK (country <> ''),
          valid_from   DATE NOT NULL CHECK (valid_from < DATE '9999-01-01'),
          valid_to     DATE NOT NULL,  -- the first day it is not valid
          is_current   BOOLEAN NOT NULL,
          UNIQUE (customer_id, valid_from)
        );
        CREATE TABLE country_log (
          customer_id INTEGER NOT NULL,
          country     TEXT CHECK (country <> ''),
          changed_on  DATE NOT NULL CHECK (changed_on < DATE '9999-01-01'),
          PRIMARY KEY (customer_id, changed_on)
        );
      rows:
        dim_customer: |
          customer_key,customer_id,country,valid_from,valid_to,is_current
          1,1,ES,2025-03-01,2025-09-15,false
          2,2,GB,2025-04-10,9999-12-31,true
          3,3,,2025-06-01,9999-12-31,true
          4,1,PT,2025-09-15,9999-12-31,true
        country_log: |
          customer_id,country,changed_on
          1,FR,2025-08-01
          1,ES,2026-01-20
          1,PT,2026-01-24
          2,GB,2026-01-21
          3,SG,2026-01-22
          3,SG,2026-01-25
          6,,2026-01-23
          6,NL,2026-01-26
      assume:
        - |
          SELECT * FROM dim_customer AS d
          WHERE is_current <> (valid_to = DATE '9999-12-31')
             OR valid_to <> (
               SELECT COALESCE(MIN(n.valid_from), DATE '9999-12-31')
               FROM dim_customer AS n
               WHERE n.customer_id = d.customer_id
                 AND n.valid_from > d.valid_from
             )
      repair: |
        UPDATE dim_customer AS d
        SET valid_to = COALESCE(chained.ends, DATE '9999-12-31'),
            is_current = chained.ends IS NULL
        FROM (
          SELECT customer_key,
                 LEAD(valid_from) OVER (
                   PARTITION BY customer_id ORDER BY valid_from
                 ) AS ends
          FROM dim_customer
        ) AS chained
        WHERE chained.customer_key = d.customer_key;
    tables: [country_log, dim_customer]
    task: |
      The dimension job was off for a week, so `country_log` now holds
      several rows for some customers, at most one a day. Our job takes
      only the last, and loses the moves before it. Please load them all
      into `dim_customer`.

      Take each customer's rows in `changed_on` order:

      - Ignore rows dated on or before the `valid_from` of the stored
        current version. We never rewrite history.
      - A row is a **move** if its `country` differs from the one in
        force just before it. NULL is a value.
      - The first row of a customer with no version is always a move,
        even if its country is NULL.
      - Each move opens a version on `changed_on`. The version before it
        gets that day as `valid_to`, and is no longer current.
      - The last version is current, and ends on 9999-12-31.

      Stored histories are sound, with one current version each. Keep
      existing `customer_key`s, and leave the log alone.

      The load must be all or nothing, and a second run must change
      nothing.
    writes:
      dim_customer:
        key: [customer_id, valid_from]
        surrogate: customer_key
    atomic: true
    cases:
      - name: rows on and after the start of the current version
        rows:
          dim_customer: |
            customer_key,customer_id,country,valid_from,valid_to,is_current
            1,1,PT,2026-01-20,9999-12-31,true
            2,2,,2026-01-20,9999-12-31,true
          country_log: |
            customer_id,country,changed_on
            1,ES,2026-01-20
            1,PT,2026-01-21
            1,,2026-01-22
            1,,2026-01-23
            1,PT,2026-01-24
            2,,2026-01-21
            2,GB,2026-01-22
            6,,2026-01-21
            6,,2026-01-22
    starter: |
      BEGIN;

      CREATE TEMP TABLE latest AS
      SELECT DISTINCT ON (customer_id) *
      FROM country_log
      ORDER BY customer_id, changed_on DESC;

      UPDATE dim_customer AS d
      SET valid_to = c.changed_on, is_current = false
      FROM latest AS c
      WHERE c.customer_id = d.customer_id
        AND d.is_current
        AND c.changed_on > d.valid_from
        AND c.country IS DISTINCT FROM d.country;

      INSERT INTO dim_customer (customer_id, country,
                                valid_from, valid_to, is_current)
      SELECT c.customer_id, c.country,
             c.changed_on, DATE '9999-12-31', true
      FROM latest AS c
      WHERE NOT EXISTS (
        SELECT 1 FROM dim_customer AS d
        WHERE d.customer_id = c.customer_id AND d.is_current
      );

      COMMIT;
    solution: |
      BEGIN;

      CREATE TEMP TABLE moves AS
      WITH fresh AS (
        SELECT c.*,
               d.customer_key IS NULL AND ROW_NUMBER() OVER w = 1
                 AS is_first,
               LAG(c.country, 1, d.country) OVER w AS previous
        FROM country_log AS c
        LEFT JOIN dim_customer AS d
          ON d.customer_id = c.customer_id AND d.is_current
        WHERE d.customer_key IS NULL OR c.changed_on > d.valid_from
        WINDOW w AS (PARTITION BY c.customer_id ORDER BY c.changed_on)
      )
      SELECT customer_id, country, changed_on,
             LEAD(changed_on) OVER (
               PARTITION BY customer_id ORDER BY changed_on
             ) AS ends_on
      FROM fresh
      WHERE is_first OR country IS DISTINCT FROM previous;

      UPDATE dim_customer AS d
      SET valid_to = m.first_move, is_current = false
      FROM (
        SELECT customer_id, MIN(changed_on) AS first_move
        FROM moves
        GROUP BY customer_id
      ) AS m
      WHERE m.customer_id = d.customer_id AND d.is_current;

      INSERT INTO dim_customer (customer_id, country,
                                valid_from, valid_to, is_current)
      SELECT customer_id, country, changed_on,
             COALESCE(ends_on, DATE '9999-12-31'), ends_on IS NULL
      FROM moves;

      COMMIT;
    expected: expected/load-scd2-catch-up.csv
    hints:
      - >-
        Work out the moves first, in a temporary table. Then close at each
        customer's first move, and insert all the moves.
      - >-
        Join the log to the current versions and drop the old rows.
        `LAG(c.country, 1, d.country)` then gives the country in force
        before each row.
      - >-
        Drop the repeats before you take `LEAD(changed_on)` for `valid_to`.
        A new customer's first row needs a test of its own, since its NULL
        country looks like a repeat.
    mistakes:
      - name: loaded only the last change
        message: >-
          A customer who left and came back seems never to have moved, so
          the sales in between go to the wrong country.
        sql: |
          BEGIN;

          CREATE TEMP TABLE latest AS
          SELECT DISTINCT ON (customer_id) *
          FROM country_log
          ORDER BY customer_id, changed_on DESC;

          UPDATE dim_customer AS d
          SET valid_to = c.changed_on, is_current = false
          FROM latest AS c
          WHERE c.customer_id = d.customer_id
            AND d.is_current
            AND c.changed_on > d.valid_from
            AND c.country IS DISTINCT FROM d.country;

          INSERT INTO dim_customer (customer_id, country,
                                    valid_from, valid_to, is_current)
          SELECT c.customer_id, c.country,
                 c.changed_on, DATE '9999-12-31', true
          FROM latest AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_customer AS d
            WHERE d.customer_id = c.customer_id AND d.is_current
          );

          COMMIT;
      - name: compared each row with the stored version
        message: >-
          The stored country is out of date after the first move. A move
          back is lost, and a repeat opens a needless version.
        sql: |
          BEGIN;

          CREATE TEMP TABLE moves AS
          WITH fresh AS (
            SELECT c.*,
                   d.customer_key IS NULL AND ROW_NUMBER() OVER w = 1
                     AS is_first,
                   d.country AS previous
            FROM country_log AS c
            LEFT JOIN dim_customer AS d
              ON d.customer_id = c.customer_id AND d.is_current
            WHERE d.customer_key IS NULL OR c.changed_on > d.valid_from
            WINDOW w AS (PARTITION BY c.customer_id ORDER BY c.changed_on)
          )
          SELECT customer_id, country, changed_on,
                 LEAD(changed_on) OVER (
                   PARTITION BY customer_id ORDER BY changed_on
                 ) AS ends_on
          FROM fresh
          WHERE is_first OR country IS DISTINCT FROM previous;

          UPDATE dim_customer AS d
          SET valid_to = m.first_move, is_current = false
          FROM (
            SELECT customer_id, MIN(changed_on) AS first_move
            FROM moves
            GROUP BY customer_id
          ) AS m
          WHERE m.customer_id = d.customer_id AND d.is_current;

          INSERT INTO dim_customer (customer_id, country,
                                    valid_from, valid_to, is_current)
          SELECT customer_id, country, changed_on,
                 COALESCE(ends_on, DATE '9999-12-31'), ends_on IS NULL
          FROM moves;

          COMMIT;
      - name: dropped a first row with no country
        message: >-
          A new customer has no version until they give a country, so their
          early orders join to nothing.
        sql: |
          BEGIN;

          CREATE TEMP TABLE moves AS
          WITH fresh AS (
            SELECT c.*,
                   d.customer_key IS NULL AND ROW_NUMBER() OVER w = 1
                     AS is_first,
                   LAG(c.country, 1, d.country) OVER w AS previous
            FROM country_log AS c
            LEFT JOIN dim_customer AS d
              ON d.customer_id = c.customer_id AND d.is_current
            WHERE d.customer_key IS NULL OR c.changed_on > d.valid_from
            WINDOW w AS (PARTITION BY c.customer_id ORDER BY c.changed_on)
          )
          SELECT customer_id, country, changed_on,
                 LEAD(changed_on) OVER (
                   PARTITION BY customer_id ORDER BY changed_on
                 ) AS ends_on
          FROM fresh
          WHERE country IS DISTINCT FROM previous;

          UPDATE dim_customer AS d
          SET valid_to = m.first_move, is_current = false
          FROM (
            SELECT customer_id, MIN(changed_on) AS first_move
            FROM moves
            GROUP BY customer_id
          ) AS m
          WHERE m.customer_id = d.customer_id AND d.is_current;

          INSERT INTO dim_customer (customer_id, country,
                                    valid_from, valid_to, is_current)
          SELECT customer_id, country, changed_on,
                 COALESCE(ends_on, DATE '9999-12-31'), ends_on IS NULL
          FROM moves;

          COMMIT;
      - name: closed at the last move
        message: >-
          The old version runs on through the new ones, and orders from
          those days are counted twice.
        sql: |
          BEGIN;

          CREATE TEMP TABLE moves AS
          WITH fresh AS (
            SELECT c.*,
                   d.customer_key IS NULL AND ROW_NUMBER() OVER w = 1
                     AS is_first,
                   LAG(c.country, 1, d.country) OVER w AS previous
            FROM country_log AS c
            LEFT JOIN dim_customer AS d
              ON d.customer_id = c.customer_id AND d.is_current
            WHERE d.customer_key IS NULL OR c.changed_on > d.valid_from
            WINDOW w AS (PARTITION BY c.customer_id ORDER BY c.changed_on)
          )
          SELECT customer_id, country, changed_on,
                 LEAD(changed_on) OVER (
                   PARTITION BY customer_id ORDER BY changed_on
                 ) AS ends_on
          FROM fresh
          WHERE is_first OR country IS DISTINCT FROM previous;

          UPDATE dim_customer AS d
          SET valid_to = m.first_move, is_current = false
          FROM (
            SELECT customer_id, MAX(changed_on) AS first_move
            FROM moves
            GROUP BY customer_id
          ) AS m
          WHERE m.customer_id = d.customer_id AND d.is_current;

          INSERT INTO dim_customer (customer_id, country,
                                    valid_from, valid_to, is_current)
          SELECT customer_id, country, changed_on,
                 COALESCE(ends_on, DATE '9999-12-31'), ends_on IS NULL
          FROM moves;

          COMMIT;
    also_right:
      - |
        BEGIN;

        INSERT INTO dim_customer (customer_id, country,
                                  valid_from, valid_to, is_current)
        SELECT customer_id, country, starts, DATE '9999-12-31', true
        FROM (
          SELECT *, LAG(country) OVER w AS previous, ROW_NUMBER() OVER w AS n
          FROM (
            SELECT customer_id, country, valid_from AS starts, true AS is_old
            FROM dim_customer
            UNION ALL
            SELECT customer_id, country, changed_on, false
            FROM country_log AS c
            WHERE NOT EXISTS (
              SELECT 1 FROM dim_customer AS d
              WHERE d.customer_id = c.customer_id
                AND d.valid_from >= c.changed_on
            )
          ) AS timeline
          WINDOW w AS (PARTITION BY customer_id ORDER BY starts)
        ) AS compared
        WHERE NOT is_old AND (n = 1 OR country IS DISTINCT FROM previous);

        UPDATE dim_customer AS d
        SET valid_to = COALESCE(chained.ends, DATE '9999-12-31'),
            is_current = chained.ends IS NULL
        FROM (
          SELECT customer_key,
                 LEAD(valid_from) OVER (
                   PARTITION BY customer_id ORDER BY valid_from
                 ) AS ends
          FROM dim_customer
        ) AS chained
        WHERE chained.customer_key = d.customer_key;

        COMMIT;
      - |
        CREATE TEMP TABLE fresh AS
        SELECT * FROM country_log AS c
        WHERE changed_on > ALL (
          SELECT valid_from FROM dim_customer AS d
          WHERE d.customer_id = c.customer_id
        );

        CREATE TEMP TABLE known AS
        SELECT * FROM fresh
        UNION ALL
        SELECT customer_id, country, valid_from
        FROM dim_customer WHERE is_current;

        CREATE TEMP TABLE moves AS
        SELECT f.* FROM fresh AS f
        WHERE NOT EXISTS (
          SELECT 1 FROM known AS k
          WHERE k.customer_id = f.customer_id
            AND k.country IS NOT DISTINCT FROM f.country
            AND k.changed_on = (
              SELECT MAX(changed_on) FROM known AS p
              WHERE p.customer_id = f.customer_id
                AND p.changed_on < f.changed_on
            )
        );

        BEGIN;

        UPDATE dim_customer AS d
        SET valid_to = m.first_move, is_current = false
        FROM (
          SELECT customer_id, MIN(changed_on) AS first_move
          FROM moves
          GROUP BY customer_id
        ) AS m
        WHERE m.customer_id = d.customer_id AND d.is_current;

        INSERT INTO dim_customer (customer_id, country,
                                  valid_from, valid_to, is_current)
        SELECT a.customer_id, a.country, a.changed_on,
               COALESCE(MIN(b.changed_on), DATE '9999-12-31'),
               COUNT(b.changed_on) = 0
        FROM moves AS a
        LEFT JOIN moves AS b
          ON b.customer_id = a.customer_id AND b.changed_on > a.changed_on
        GROUP BY a.customer_id, a.country, a.changed_on;

        COMMIT;
    debrief: |
      `LAG` finds the moves, and `LEAD` chains them. The result is the
      history that daily runs would have built.

      The rule about old rows is also what makes a retry safe. After one
      run, every move in the log is on or before the start of the
      current version.

  - id: audit-scd2-history
    title: Check the health of a history
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE dim_customer (
          customer_key INTEGER PRIMARY KEY,
          customer_id  INTEGER NOT NULL,
          valid_from   DATE NOT NULL,
          valid_to     DATE NOT NULL,  -- the first day it is not valid
          is_current   BOOLEAN NOT NULL,
          UNIQUE (customer_id, valid_from),
          CHECK (valid_from < valid_to)
        );
      rows:
        dim_customer: |
          customer_key,customer_id,valid_from,valid_to,is_current
          1,1,2025-03-01,2025-09-15,false
          2,1,2025-09-15,9999-12-31,true
          3,2,2025-04-10,2026-01-26,false
          4,3,2025-06-01,9999-12-31,true
          5,3,2026-01-26,9999-12-31,true
          6,4,2025-10-05,2026-01-25,false
          7,4,2026-01-26,9999-12-31,true
          8,5,2025-11-20,9999-12-31,true
    tables: [dim_customer]
    task: |
      Somebody patched `dim_customer` by hand. Customer 2 has vanished
      from the reports, and our health check says nothing about it. Can
      you write one that finds all four of these problems?

      - `no_current`: none of the customer's versions has `is_current`.
      - `many_current`: more than one has.
      - `gap`: a version's `valid_to` is before the `valid_from` of the
        next version.
      - `overlap`: it is after the `valid_from` of the next version.

      "Next" means the same customer's next by `valid_from`, which never
      ties. Compare only these neighbours. Judge the first two problems
      by the flag alone, and the last two by the dates alone.

      Return `customer_id` and `problem`, in any order: one row for each
      kind of problem that a customer has, however often it occurs.
      Healthy customers get no row.
    key: [customer_id, problem]
    cases:
      - name: repeated problems, and keys out of date order
        rows:
          dim_customer: |
            customer_key,customer_id,valid_from,valid_to,is_current
            1,1,2026-01-01,2026-01-04,false
            2,1,2026-01-05,2026-01-09,false
            3,1,2026-01-10,2026-01-16,true
            4,1,2026-01-15,2026-01-21,true
            5,1,2026-01-20,9999-12-31,true
            6,2,2026-01-10,9999-12-31,true
            7,2,2026-01-01,2026-01-10,false
    starter: |
      SELECT customer_id, 'many_current' AS problem
      FROM dim_customer
      WHERE is_current
      GROUP BY customer_id
      HAVING COUNT(*) <> 1;
    solution: |
      WITH versions AS (
        SELECT *,
               LEAD(valid_from) OVER (
                 PARTITION BY customer_id ORDER BY valid_from
               ) AS next_from
        FROM dim_customer
      )
      SELECT customer_id, 'no_current' AS problem
      FROM versions
      GROUP BY customer_id
      HAVING COUNT(*) FILTER (WHERE is_current) = 0
      UNION ALL
      SELECT customer_id, 'many_current' AS problem
      FROM versions
      WHERE is_current
      GROUP BY customer_id
      HAVING COUNT(*) > 1
      UNION ALL
      SELECT DISTINCT customer_id, 'gap'
      FROM versions
      WHERE valid_to < next_from
      UNION ALL
      SELECT DISTINCT customer_id, 'overlap'
      FROM versions
      WHERE valid_to > next_from;
    expected: expected/audit-scd2-history.csv
    hints:
      - >-
        `WHERE is_current` removes customer 2 before the grouping, so there
        is no group left to count as zero.
      - >-
        Group all the versions, and count with `COUNT(*) FILTER (WHERE
        is_current)`. For the dates, get the next start with `LEAD`.
      - >-
        Write one `SELECT` per problem and combine them with `UNION`.
    mistakes:
      - name: filtered before counting to zero
        message: >-
          A customer with no current version has no rows left to group. The
          check stays silent about exactly what a half-finished load leaves
          behind.
        sql: |
          WITH versions AS (
            SELECT *,
                   LEAD(valid_from) OVER (
                     PARTITION BY customer_id ORDER BY valid_from
                   ) AS next_from
            FROM dim_customer
          )
          SELECT customer_id, 'no_current' AS problem
          FROM versions
          WHERE is_current
          GROUP BY customer_id
          HAVING COUNT(*) FILTER (WHERE is_current) = 0
          UNION ALL
          SELECT customer_id, 'many_current' AS problem
          FROM versions
          WHERE is_current
          GROUP BY customer_id
          HAVING COUNT(*) > 1
          UNION ALL
          SELECT DISTINCT customer_id, 'gap'
          FROM versions
          WHERE valid_to < next_from
          UNION ALL
          SELECT DISTINCT customer_id, 'overlap'
          FROM versions
          WHERE valid_to > next_from;
      - name: called a clean handover an overlap
        message: >-
          A version ends on the day that the next begins. Flagging that
          raises an alarm for everyone who ever moved, and people learn to
          ignore it.
        sql: |
          WITH versions AS (
            SELECT *,
                   LEAD(valid_from) OVER (
                     PARTITION BY customer_id ORDER BY valid_from
                   ) AS next_from
            FROM dim_customer
          )
          SELECT customer_id, 'no_current' AS problem
          FROM versions
          GROUP BY customer_id
          HAVING COUNT(*) FILTER (WHERE is_current) = 0
          UNION ALL
          SELECT customer_id, 'many_current' AS problem
          FROM versions
          WHERE is_current
          GROUP BY customer_id
          HAVING COUNT(*) > 1
          UNION ALL
          SELECT DISTINCT customer_id, 'gap'
          FROM versions
          WHERE valid_to < next_from
          UNION ALL
          SELECT DISTINCT customer_id, 'overlap'
          FROM versions
          WHERE valid_to >= next_from;
      - name: ordered versions by customer_key
        message: >-
          Keys show when rows were inserted, not when they were valid. A
          correctly repaired history is reported as broken.
        sql: |
          WITH versions AS (
            SELECT *,
                   LEAD(valid_from) OVER (
                     PARTITION BY customer_id ORDER BY customer_key
                   ) AS next_from
            FROM dim_customer
          )
          SELECT customer_id, 'no_current' AS problem
          FROM versions
          GROUP BY customer_id
          HAVING COUNT(*) FILTER (WHERE is_current) = 0
          UNION ALL
          SELECT customer_id, 'many_current' AS problem
          FROM versions
          WHERE is_current
          GROUP BY customer_id
          HAVING COUNT(*) > 1
          UNION ALL
          SELECT DISTINCT customer_id, 'gap'
          FROM versions
          WHERE valid_to < next_from
          UNION ALL
          SELECT DISTINCT customer_id, 'overlap'
          FROM versions
          WHERE valid_to > next_from;
      - name: reported a problem once per version
        message: >-
          A customer with two gaps is listed twice, so the alert overstates
          how many histories need repair.
        sql: |
          WITH versions AS (
            SELECT *,
                   LEAD(valid_from) OVER (
                     PARTITION BY customer_id ORDER BY valid_from
                   ) AS next_from
            FROM dim_customer
          )
          SELECT customer_id, 'no_current' AS problem
          FROM versions
          GROUP BY customer_id
          HAVING COUNT(*) FILTER (WHERE is_current) = 0
          UNION ALL
          SELECT customer_id, 'many_current' AS problem
          FROM versions
          WHERE is_current
          GROUP BY customer_id
          HAVING COUNT(*) > 1
          UNION ALL
          SELECT customer_id, 'gap'
          FROM versions
          WHERE valid_to < next_from
          UNION ALL
          SELECT customer_id, 'overlap'
          FROM versions
          WHERE valid_to > next_from;
    also_right:
      - |
        SELECT DISTINCT a.customer_id, p.problem
        FROM dim_customer AS a
        CROSS JOIN LATERAL (
          SELECT SUM(CASE WHEN b.is_current THEN 1 ELSE 0 END) AS flags,
                 MIN(CASE WHEN b.valid_from > a.valid_from
                          THEN b.valid_from END) AS next_from
          FROM dim_customer AS b
          WHERE b.customer_id = a.customer_id
        ) AS x
        CROSS JOIN (
          VALUES ('no_current'), ('many_current'), ('gap'), ('overlap')
        ) AS p (problem)
        WHERE CASE p.problem
          WHEN 'no_current' THEN x.flags = 0
          WHEN 'many_current' THEN x.flags > 1
          WHEN 'gap' THEN a.valid_to < x.next_from
          ELSE a.valid_to > x.next_from
        END;
      - |
        SELECT customer_id, 'no_current' AS problem FROM dim_customer
        EXCEPT
        SELECT customer_id, 'no_current' FROM dim_customer WHERE is_current
        UNION
        SELECT a.customer_id, 'many_current'
        FROM dim_customer AS a JOIN dim_customer AS b USING (customer_id)
        WHERE a.is_current AND b.is_current
          AND a.customer_key < b.customer_key
        UNION
        SELECT a.customer_id, 'overlap'
        FROM dim_customer AS a JOIN dim_customer AS b USING (customer_id)
        WHERE a.valid_from < b.valid_from AND b.valid_from < a.valid_to
        UNION
        SELECT customer_id, 'gap'
        FROM (
          SELECT *, LAG(valid_to) OVER (
            PARTITION BY customer_id ORDER BY valid_from
          ) AS previous_to
          FROM dim_customer
        ) AS v
        WHERE previous_to < valid_from;
    debrief: |
      A good check returns no rows when all is well, so a scheduler can
      fail the run on any row.

      Each problem harms a join. A gap or a missing current version
      loses orders. An overlap or a second current version doubles them.

  - id: join-orders-as-of
    title: Join each order to its version
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE dim_customer (
          customer_key INTEGER PRIMARY KEY,
          customer_id  INTEGER NOT NULL,
          country      TEXT CHECK (country <> ''),
          valid_from   DATE NOT NULL CHECK (valid_from < DATE '9999-01-01'),
          valid_to     DATE NOT NULL,  -- the first day it is not valid
          is_current   BOOLEAN NOT NULL,
          UNIQUE (customer_id, valid_from)
        );
        CREATE TABLE dw_orders (
          order_id    INTEGER PRIMARY KEY,
          customer_id INTEGER,
          order_date  DATE NOT NULL CHECK (order_date < DATE '9999-01-01')
        );
      rows:
        dim_customer: |
          customer_key,customer_id,country,valid_from,valid_to,is_current
          2,2,GB,2025-04-10,9999-12-31,true
          3,3,,2025-06-01,2026-01-26,false
          4,1,PT,2025-09-15,2026-01-26,false
          100,1,ES,2026-01-26,9999-12-31,true
          101,3,SG,2026-01-26,9999-12-31,true
          102,6,NL,2026-01-26,9999-12-31,true
        dw_orders: |
          order_id,customer_id,order_date
          101,1,2026-01-19
          102,2,2026-01-19
          104,3,2026-01-20
          108,1,2026-01-26
          109,,2026-01-26
          110,6,2026-01-25
      assume:
        - |
          SELECT * FROM dim_customer AS d
          WHERE is_current <> (valid_to = DATE '9999-12-31')
             OR valid_to <> (
               SELECT COALESCE(MIN(n.valid_from), DATE '9999-12-31')
               FROM dim_customer AS n
               WHERE n.customer_id = d.customer_id
                 AND n.valid_from > d.valid_from
             )
      repair: |
        UPDATE dim_customer AS d
        SET valid_to = COALESCE(chained.ends, DATE '9999-12-31'),
            is_current = chained.ends IS NULL
        FROM (
          SELECT customer_key,
                 LEAD(valid_from) OVER (
                   PARTITION BY customer_id ORDER BY valid_from
                 ) AS ends
          FROM dim_customer
        ) AS chained
        WHERE chained.customer_key = d.customer_key;
    tables: [dw_orders, dim_customer]
    task: |
      Customer 1 moved to Spain on the 26th, and last week's sales moved
      with her. Please fix the report, so that each order gets the
      version of its customer that was valid on `order_date`.

      - A version is valid from `valid_from` up to, but not including,
        `valid_to`. A customer's versions have no gaps or overlaps.
      - Every order appears exactly once.
      - If no version fits, `customer_key` and `country` are NULL. That
        happens to an order with a NULL or unknown customer, and to one
        placed before the customer's first version.

      Return `order_id`, `customer_key` and `country`, ordered by
      `order_id`.
    key: order_id
    order_by: [order_id]
    cases:
      - name: customer 0 is not a NULL customer
        rows:
          dim_customer: |
            customer_key,customer_id,country,valid_from,valid_to,is_current
            1,0,PT,2025-03-01,9999-12-31,true
          dw_orders: |
            order_id,customer_id,order_date
            101,0,2026-01-19
            102,,2026-01-19
    starter: |
      SELECT o.order_id, d.customer_key, d.country
      FROM dw_orders AS o
      LEFT JOIN dim_customer AS d
        ON d.customer_id = o.customer_id
       AND d.is_current
      ORDER BY o.order_id;
    solution: |
      SELECT o.order_id, d.customer_key, d.country
      FROM dw_orders AS o
      LEFT JOIN dim_customer AS d
        ON d.customer_id = o.customer_id
       AND o.order_date >= d.valid_from
       AND o.order_date < d.valid_to
      ORDER BY o.order_id;
    expected: expected/join-orders-as-of.csv
    hints:
      - >-
        `is_current` says where the customer lives today. Use the two dates
        instead.
      - >-
        Order 108 was placed on the day of the move. One bound takes `>=`
        and the other `<`. Keep both in the `ON` clause.
    mistakes:
      - name: joined to the current version
        message: >-
          Old orders follow the customer to each new country, so closed
          months keep changing.
        sql: |
          SELECT o.order_id, d.customer_key, d.country
          FROM dw_orders AS o
          LEFT JOIN dim_customer AS d
            ON d.customer_id = o.customer_id
           AND d.is_current
          ORDER BY o.order_id;
      - name: used BETWEEN
        message: >-
          `BETWEEN` includes `valid_to`. An order on the day of a move
          matches two versions, and its revenue is counted twice.
        sql: |
          SELECT o.order_id, d.customer_key, d.country
          FROM dw_orders AS o
          LEFT JOIN dim_customer AS d
            ON d.customer_id = o.customer_id
           AND o.order_date BETWEEN d.valid_from AND d.valid_to
          ORDER BY o.order_id;
      - name: dropped orders with no version
        message: >-
          An inner join, or a date test in `WHERE`, removes these orders.
          The report no longer adds up to the shop's total.
        sql: |
          SELECT o.order_id, d.customer_key, d.country
          FROM dw_orders AS o
          JOIN dim_customer AS d
            ON d.customer_id = o.customer_id
           AND o.order_date >= d.valid_from
           AND o.order_date < d.valid_to
          ORDER BY o.order_id;
      - name: left out the first day of a version
        message: >-
          An order on the day of a move matches neither version, and is
          reported with no country.
        sql: |
          SELECT o.order_id, d.customer_key, d.country
          FROM dw_orders AS o
          LEFT JOIN dim_customer AS d
            ON d.customer_id = o.customer_id
           AND o.order_date > d.valid_from
           AND o.order_date < d.valid_to
          ORDER BY o.order_id;
    also_right:
      - |
        SELECT o.order_id, v.customer_key, v.country
        FROM dw_orders AS o
        LEFT JOIN LATERAL (
          SELECT customer_key, country FROM dim_customer AS d
          WHERE d.customer_id = o.customer_id
            AND d.valid_from <= o.order_date
          ORDER BY d.valid_from DESC
          LIMIT 1
        ) AS v ON true
        ORDER BY 1;
      - |
        WITH keyed AS (
          SELECT order_id, (
            SELECT customer_key FROM dim_customer AS d
            WHERE d.customer_id = o.customer_id
              AND o.order_date BETWEEN valid_from AND valid_to - 1
          ) AS customer_key
          FROM dw_orders AS o
        )
        SELECT order_id, customer_key, country
        FROM keyed LEFT JOIN dim_customer USING (customer_key)
        ORDER BY order_id;
    debrief: |
      With half-open ranges, no day belongs to two versions.

      A fact load usually does this join once and stores `customer_key`
      with the order. Reports then join on that key alone, which is why
      a dimension load must never change it.

  - id: audit-order-differences
    title: Reconcile row by row
    tables: [src_orders, dw_orders]
    task: |
      The totals of `src_orders` and `dw_orders` disagree, and finance
      wants to know which orders are to blame. Match them on `order_id`,
      and list each one that has a `problem`:

      - `missing`: it is only in `src_orders`.
      - `extra`: it is only in `dw_orders`.
      - `differs`: it is in both, and `status` or `amount` differs. A
        NULL amount equals NULL and nothing else, not even 0.

      Ignore the other columns, and leave out orders that agree.

      Return `order_id`, `problem`, `source_amount` and `target_amount`,
      ordered by `order_id`. An amount is NULL on a side that does not
      have the order.
    key: order_id
    order_by: [order_id]
    cases:
      - name: unknown amounts
        rows:
          src_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,,2026-01-19,2026-01-19 09:00:00
            102,1,paid,0.00,2026-01-19,2026-01-19 09:00:00
            103,1,paid,,2026-01-19,2026-01-19 09:00:00
          dw_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,2,paid,,2026-01-18,2026-01-18 09:00:00
            102,1,paid,,2026-01-19,2026-01-19 09:00:00
            104,1,paid,,2026-01-19,2026-01-19 09:00:00
      - name: amounts one cent apart
        rows:
          src_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,80.00,2026-01-19,2026-01-19 09:00:00
          dw_orders: |
            order_id,customer_id,status,amount,order_date,updated_at
            101,1,paid,80.01,2026-01-19,2026-01-19 09:00:00
    starter: |
      SELECT s.order_id, 'differs' AS problem,
             s.amount AS source_amount, t.amount AS target_amount
      FROM src_orders AS s
      JOIN dw_orders AS t ON t.order_id = s.order_id
      WHERE s.status <> t.status OR s.amount <> t.amount
      ORDER BY s.order_id;
    solution: |
      SELECT COALESCE(s.order_id, t.order_id) AS order_id,
             CASE
               WHEN t.order_id IS NULL THEN 'missing'
               WHEN s.order_id IS NULL THEN 'extra'
               ELSE 'differs'
             END AS problem,
             s.amount AS source_amount,
             t.amount AS target_amount
      FROM src_orders AS s
      FULL JOIN dw_orders AS t ON t.order_id = s.order_id
      WHERE s.status IS DISTINCT FROM t.status
         OR s.amount IS DISTINCT FROM t.amount
      ORDER BY order_id;
    expected: expected/audit-order-differences.csv
    hints:
      - >-
        Orders 107 and 108 are each on one side only. Which join keeps both?
      - >-
        After a `FULL JOIN`, either key may be NULL. Use that to name the
        problem, and `COALESCE` the two for the output.
      - >-
        Compare with `IS DISTINCT FROM`. Since `status` is never NULL in a
        stored row, that also keeps the one-sided orders.
    mistakes:
      - name: looked only from the source
        message: >-
          An order that the shop deleted is never listed, and goes on adding
          to the warehouse's totals.
        sql: |
          SELECT COALESCE(s.order_id, t.order_id) AS order_id,
                 CASE
                   WHEN t.order_id IS NULL THEN 'missing'
                   WHEN s.order_id IS NULL THEN 'extra'
                   ELSE 'differs'
                 END AS problem,
                 s.amount AS source_amount,
                 t.amount AS target_amount
          FROM src_orders AS s
          LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          WHERE s.status IS DISTINCT FROM t.status
             OR s.amount IS DISTINCT FROM t.amount
          ORDER BY order_id;
      - name: compared amounts with <>
        message: >-
          An amount that was lost on the way is NULL in the warehouse, and
          `<>` lets it pass as a match.
        sql: |
          SELECT COALESCE(s.order_id, t.order_id) AS order_id,
                 CASE
                   WHEN t.order_id IS NULL THEN 'missing'
                   WHEN s.order_id IS NULL THEN 'extra'
                   ELSE 'differs'
                 END AS problem,
                 s.amount AS source_amount,
                 t.amount AS target_amount
          FROM src_orders AS s
          FULL JOIN dw_orders AS t ON t.order_id = s.order_id
          WHERE s.status IS DISTINCT FROM t.status
             OR s.amount <> t.amount
          ORDER BY order_id;
      - name: treated NULL as 0
        message: >-
          A load that turns unknown amounts into zeros passes the audit, and
          drags every average down.
        sql: |
          SELECT COALESCE(s.order_id, t.order_id) AS order_id,
                 CASE
                   WHEN t.order_id IS NULL THEN 'missing'
                   WHEN s.order_id IS NULL THEN 'extra'
                   ELSE 'differs'
                 END AS problem,
                 s.amount AS source_amount,
                 t.amount AS target_amount
          FROM src_orders AS s
          FULL JOIN dw_orders AS t ON t.order_id = s.order_id
          WHERE s.status IS DISTINCT FROM t.status
             OR COALESCE(s.amount, 0) <> COALESCE(t.amount, 0)
          ORDER BY order_id;
      - name: told the sides apart by amount
        message: >-
          An order with a NULL amount is reported as absent, so somebody
          reloads a row that is already there. Test the key instead.
        sql: |
          SELECT COALESCE(s.order_id, t.order_id) AS order_id,
                 CASE
                   WHEN t.amount IS NULL THEN 'missing'
                   WHEN s.amount IS NULL THEN 'extra'
                   ELSE 'differs'
                 END AS problem,
                 s.amount AS source_amount,
                 t.amount AS target_amount
          FROM src_orders AS s
          FULL JOIN dw_orders AS t ON t.order_id = s.order_id
          WHERE s.status IS DISTINCT FROM t.status
             OR s.amount IS DISTINCT FROM t.amount
          ORDER BY order_id;
    also_right:
      - |
        SELECT order_id, 'missing' AS problem,
               amount AS source_amount, NULL AS target_amount
        FROM src_orders
        WHERE order_id NOT IN (SELECT order_id FROM dw_orders)
        UNION ALL
        SELECT order_id, 'differs', s.amount, t.amount
        FROM src_orders AS s JOIN dw_orders AS t USING (order_id)
        WHERE s.status <> t.status OR s.amount IS DISTINCT FROM t.amount
        UNION ALL
        SELECT order_id, 'extra', NULL, amount
        FROM dw_orders
        WHERE order_id NOT IN (SELECT order_id FROM src_orders)
        ORDER BY 1;
      - |
        WITH s AS (SELECT order_id, status, amount FROM src_orders),
             t AS (SELECT order_id, status, amount FROM dw_orders)
        SELECT order_id,
               CASE SUM(side) WHEN 1 THEN 'missing' WHEN 2 THEN 'extra'
                              ELSE 'differs' END AS problem,
               MAX(amount) FILTER (WHERE side = 1) AS source_amount,
               MAX(amount) FILTER (WHERE side = 2) AS target_amount
        FROM (
          SELECT *, 1 AS side
          FROM (SELECT * FROM s EXCEPT SELECT * FROM t) AS a
          UNION ALL
          SELECT *, 2
          FROM (SELECT * FROM t EXCEPT SELECT * FROM s) AS b
        ) AS unmatched
        GROUP BY order_id
        ORDER BY order_id;
    debrief: |
      Totals can agree while two errors cancel out. Rows cannot, and the
      kind of problem points to its cause:

      - `missing`: a failed run, or a late row behind the watermark.
      - `extra`: a delete that the load never heard of.
      - `differs`: an update that was skipped or overwritten.

  - id: audit-load-counts
    title: Account for every staged row
    tables: [orders_stage, dw_orders]
    task: |
      "Eight rows came in and the table grew by one. Where did the rest
      go?" Before we load `orders_stage` into `dw_orders`, please count
      what will become of each staged row.

      Return one row, with these columns:

      - `rows_read`: all staged rows.
      - `rejected`: rows whose `order_id` is NULL. Each one counts.
      - `duplicates`: the other rows that lose to a row of the same
        order. Each order has exactly one winner, a row with its newest
        `updated_at`.
      - `inserted`: winners whose order is not in `dw_orders`.
      - `updated`: winners strictly newer than the stored row.
      - `skipped`: the remaining winners.

      The last five add up to `rows_read`. On an empty stage, all six
      are 0.
    starter: |
      SELECT COUNT(*) AS rows_read,
             COUNT(*) FILTER (WHERE s.order_id IS NULL) AS rejected,
             0 AS duplicates,
             COUNT(s.order_id) - COUNT(t.order_id) AS inserted,
             COUNT(*) FILTER (WHERE s.updated_at > t.updated_at) AS updated,
             COUNT(*) FILTER (WHERE s.updated_at <= t.updated_at) AS skipped
      FROM orders_stage AS s
      LEFT JOIN dw_orders AS t ON t.order_id = s.order_id;
    solution: |
      WITH batch AS (
        SELECT order_id, MAX(updated_at) AS updated_at
        FROM orders_stage
        WHERE order_id IS NOT NULL
        GROUP BY order_id
      )
      SELECT (SELECT COUNT(*) FROM orders_stage) AS rows_read,
             (SELECT COUNT(*) FROM orders_stage WHERE order_id IS NULL)
               AS rejected,
             (SELECT COUNT(order_id) FROM orders_stage) - COUNT(*)
               AS duplicates,
             COUNT(*) FILTER (WHERE t.order_id IS NULL) AS inserted,
             COUNT(*) FILTER (WHERE b.updated_at > t.updated_at) AS updated,
             COUNT(*) FILTER (WHERE b.updated_at <= t.updated_at) AS skipped
      FROM batch AS b
      LEFT JOIN dw_orders AS t ON t.order_id = b.order_id;
    expected: expected/audit-load-counts.csv
    hints:
      - >-
        Order 109 is staged twice but inserted once. Three of the counts are
        about rows, and three are about orders.
      - >-
        Group the keyed rows by `order_id` with `MAX(updated_at)`, and `LEFT
        JOIN` that to `dw_orders`. Scalar subqueries can supply the row
        counts.
      - >-
        `COUNT(*) FILTER (WHERE ...)` gives 0 on no rows, where `SUM(CASE
        ...)` gives NULL.
    mistakes:
      - name: counted rows before deduping
        message: >-
          An order staged twice is reported as two inserts, so the counts
          never match the growth of the table.
        sql: |
          SELECT COUNT(*) AS rows_read,
                 COUNT(*) FILTER (WHERE s.order_id IS NULL) AS rejected,
                 0 AS duplicates,
                 COUNT(s.order_id) - COUNT(t.order_id) AS inserted,
                 COUNT(*) FILTER (WHERE s.updated_at > t.updated_at) AS updated,
                 COUNT(*) FILTER (WHERE s.updated_at <= t.updated_at) AS skipped
          FROM orders_stage AS s
          LEFT JOIN dw_orders AS t ON t.order_id = s.order_id;
      - name: counted equal timestamps as updates
        message: >-
          The guard skips these rows. A replay that changed nothing would be
          reported as a busy run.
        sql: |
          WITH batch AS (
            SELECT order_id, MAX(updated_at) AS updated_at
            FROM orders_stage
            WHERE order_id IS NOT NULL
            GROUP BY order_id
          )
          SELECT (SELECT COUNT(*) FROM orders_stage) AS rows_read,
                 (SELECT COUNT(*) FROM orders_stage WHERE order_id IS NULL)
                   AS rejected,
                 (SELECT COUNT(order_id) FROM orders_stage) - COUNT(*)
                   AS duplicates,
                 COUNT(*) FILTER (WHERE t.order_id IS NULL) AS inserted,
                 COUNT(*) FILTER (WHERE b.updated_at >= t.updated_at) AS updated,
                 COUNT(*) FILTER (WHERE b.updated_at < t.updated_at) AS skipped
          FROM batch AS b
          LEFT JOIN dw_orders AS t ON t.order_id = b.order_id;
      - name: counted rejects with COUNT(order_id)
        message: >-
          `COUNT(order_id)` skips NULLs, so `rejected` is always 0 and
          nobody learns that the feed is losing keys.
        sql: |
          WITH batch AS (
            SELECT order_id, MAX(updated_at) AS updated_at
            FROM orders_stage
            WHERE order_id IS NOT NULL
            GROUP BY order_id
          )
          SELECT (SELECT COUNT(*) FROM orders_stage) AS rows_read,
                 (SELECT COUNT(order_id) FROM orders_stage WHERE order_id IS NULL)
                   AS rejected,
                 (SELECT COUNT(order_id) FROM orders_stage) - COUNT(*)
                   AS duplicates,
                 COUNT(*) FILTER (WHERE t.order_id IS NULL) AS inserted,
                 COUNT(*) FILTER (WHERE b.updated_at > t.updated_at) AS updated,
                 COUNT(*) FILTER (WHERE b.updated_at <= t.updated_at) AS skipped
          FROM batch AS b
          LEFT JOIN dw_orders AS t ON t.order_id = b.order_id;
      - name: returned NULL for an empty stage
        message: >-
          `SUM` of no rows is NULL, so an alert on `inserted = 0` stays
          silent on the night that no data arrives.
        sql: |
          WITH batch AS (
            SELECT order_id, MAX(updated_at) AS updated_at
            FROM orders_stage
            WHERE order_id IS NOT NULL
            GROUP BY order_id
          )
          SELECT (SELECT COUNT(*) FROM orders_stage) AS rows_read,
                 (SELECT COUNT(*) FROM orders_stage WHERE order_id IS NULL)
                   AS rejected,
                 (SELECT COUNT(order_id) FROM orders_stage) - COUNT(*)
                   AS duplicates,
                 SUM(CASE WHEN t.order_id IS NULL THEN 1 ELSE 0 END)
                   AS inserted,
                 COUNT(*) FILTER (WHERE b.updated_at > t.updated_at) AS updated,
                 COUNT(*) FILTER (WHERE b.updated_at <= t.updated_at) AS skipped
          FROM batch AS b
          LEFT JOIN dw_orders AS t ON t.order_id = b.order_id;
    also_right:
      - |
        SELECT COUNT(*) AS rows_read,
               COUNT(CASE WHEN fate = 'r' THEN 1 END) AS rejected,
               COUNT(CASE WHEN fate = 'd' THEN 1 END) AS duplicates,
               COUNT(CASE WHEN fate = 'i' THEN 1 END) AS inserted,
               COUNT(CASE WHEN fate = 'u' THEN 1 END) AS updated,
               COUNT(CASE WHEN fate = 's' THEN 1 END) AS skipped
        FROM (
          SELECT CASE
            WHEN s.order_id IS NULL THEN 'r'
            WHEN ROW_NUMBER() OVER (
              PARTITION BY s.order_id ORDER BY s.updated_at DESC
            ) > 1 THEN 'd'
            WHEN t.order_id IS NULL THEN 'i'
            WHEN s.updated_at > t.updated_at THEN 'u'
            ELSE 's'
          END AS fate
          FROM orders_stage AS s
          LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
        ) AS fates;
      - |
        SELECT n AS rows_read, n - keyed AS rejected,
               keyed - orders AS duplicates, orders - known AS inserted,
               newer AS updated, known - newer AS skipped
        FROM (
          SELECT COUNT(*) AS n, COUNT(s.order_id) AS keyed,
                 COUNT(DISTINCT s.order_id) AS orders,
                 COUNT(DISTINCT t.order_id) AS known,
                 COUNT(DISTINCT CASE WHEN s.updated_at > t.updated_at
                                     THEN s.order_id END) AS newer
          FROM orders_stage AS s
          LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
        ) AS c;
    debrief: |
      When every row has exactly one fate, the counts check themselves.
      If they do not add up, the load is losing rows or multiplying them.

      Count before you load. Afterwards, every winner looks skipped.

  - id: load-orders-and-log-counts
    title: Load, and log the counts
    kind: load
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE orders_stage (
          order_id   INTEGER,
          amount     DECIMAL(10, 2) CHECK (amount >= 0),
          updated_at TIMESTAMP NOT NULL,
          load_seq   INTEGER PRIMARY KEY  -- arrival order within the batch
        );
        CREATE TABLE dw_orders (
          order_id   INTEGER PRIMARY KEY,
          amount     DECIMAL(10, 2) CHECK (amount >= 0),
          updated_at TIMESTAMP NOT NULL
        );
        CREATE TABLE load_runs (
          run_id    INTEGER PRIMARY KEY,
          rows_read INTEGER NOT NULL CHECK (rows_read >= 0),
          rejected  INTEGER NOT NULL CHECK (rejected >= 0),
          inserted  INTEGER NOT NULL CHECK (inserted >= 0),
          updated   INTEGER NOT NULL CHECK (updated >= 0)
        );
        CREATE TABLE run_params (
          id     INTEGER PRIMARY KEY CHECK (id = 1),
          run_id INTEGER NOT NULL
        );
      rows:
        orders_stage: |
          order_id,amount,updated_at,load_seq
          103,35.00,2026-01-26 08:00:00,1
          104,45.50,2026-01-26 15:00:00,2
          109,28.00,2026-01-26 21:00:00,3
          ,10.00,2026-01-26 19:00:00,4
          109,25.00,2026-01-26 21:00:00,5
          106,55.00,2026-01-22 13:00:00,6
        dw_orders: |
          order_id,amount,updated_at
          103,,2026-01-19 16:00:00
          104,40.00,2026-01-20 10:00:00
          106,60.00,2026-01-25 18:00:00
          107,15.00,2026-01-23 12:00:00
        load_runs: |
          run_id,rows_read,rejected,inserted,updated
          26,3,0,2,1
        run_params: |
          id,run_id
          1,27
      assume:
        - |
          SELECT 'run_params is empty' AS problem
          WHERE NOT EXISTS (SELECT 1 FROM run_params)
        - |
          SELECT * FROM load_runs
          WHERE run_id IN (SELECT run_id FROM run_params)
      repair: |
        INSERT INTO run_params VALUES (1, 27) ON CONFLICT DO NOTHING;
        DELETE FROM load_runs
        WHERE run_id IN (SELECT run_id FROM run_params);
    tables: [orders_stage, dw_orders, load_runs, run_params]
    task: |
      The upsert in the editor works, but leaves no record. Please make
      the job log its counts too.

      **The load** stays as it is. It ignores NULL keys and takes each
      order's newest row, the highest `load_seq` on a tie. It inserts
      that row, or copies it over a strictly older one.

      **The log** gets one new row in `load_runs`, even for an empty
      stage:

      - `run_id`: from the one row of `run_params`.
      - `rows_read`: all staged rows.
      - `rejected`: staged rows whose `order_id` is NULL.
      - `inserted`: orders that this run adds.
      - `updated`: stored orders that it moves to a newer `updated_at`.

      Both tables must change together or not at all. Keep the log rows
      of other runs.

      The `run_id` is new on the first run. A retry has the same `run_id`
      and batch. It must not fail, and must keep the first run's counts.
    writes:
      dw_orders:
        key: order_id
        version: updated_at
      load_runs:
        key: run_id
    atomic: true
    cases:
      - name: a known order staged twice, and one that is no newer
        rows:
          orders_stage: |
            order_id,amount,updated_at,load_seq
            103,35.00,2026-01-26 09:00:00,1
            103,30.00,2026-01-26 08:00:00,2
            104,45.50,2026-01-20 10:00:00,3
            ,10.00,2026-01-26 19:00:00,4
            ,10.00,2026-01-26 19:00:00,5
          dw_orders: |
            order_id,amount,updated_at
            103,20.00,2026-01-19 16:00:00
            104,40.00,2026-01-20 10:00:00
          run_params: |
            id,run_id
            1,28
    starter: |
      INSERT INTO dw_orders (order_id, amount, updated_at)
      SELECT order_id, amount, updated_at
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
      ON CONFLICT (order_id) DO UPDATE
      SET amount = excluded.amount, updated_at = excluded.updated_at
      WHERE excluded.updated_at > dw_orders.updated_at;
    solution: |
      BEGIN;

      INSERT INTO load_runs (run_id, rows_read, rejected, inserted, updated)
      SELECT p.run_id, c.rows_read, c.rejected, c.inserted, c.updated
      FROM run_params AS p
      CROSS JOIN (
        SELECT COUNT(*) AS rows_read,
               COUNT(*) - COUNT(s.order_id) AS rejected,
               COUNT(DISTINCT s.order_id)
                 FILTER (WHERE t.order_id IS NULL) AS inserted,
               COUNT(DISTINCT s.order_id)
                 FILTER (WHERE s.updated_at > t.updated_at) AS updated
        FROM orders_stage AS s
        LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
      ) AS c
      ON CONFLICT (run_id) DO NOTHING;

      INSERT INTO dw_orders (order_id, amount, updated_at)
      SELECT order_id, amount, updated_at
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
      ON CONFLICT (order_id) DO UPDATE
      SET amount = excluded.amount, updated_at = excluded.updated_at
      WHERE excluded.updated_at > dw_orders.updated_at;

      COMMIT;
    expected:
      dw_orders: expected/load-orders-and-log-counts-dw_orders.csv
      load_runs: expected/load-orders-and-log-counts-load_runs.csv
    hints:
      - >-
        After the upsert, you can no longer tell which orders were new.
        Write the log row first, in the same transaction.
      - >-
        An aggregate with no `GROUP BY` gives a row even on an empty stage.
        Count in a subquery, and `CROSS JOIN` it to `run_params`.
      - >-
        A retry counts no inserts and no updates. `ON CONFLICT (run_id) DO
        NOTHING` keeps those zeros out of the log.
    mistakes:
      - name: counted after the load
        message: >-
          By then every order is stored and up to date, so the log says that
          no run ever changed anything.
        sql: |
          BEGIN;

          INSERT INTO dw_orders (order_id, amount, updated_at)
          SELECT order_id, amount, updated_at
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
          ON CONFLICT (order_id) DO UPDATE
          SET amount = excluded.amount, updated_at = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;

          INSERT INTO load_runs (run_id, rows_read, rejected, inserted, updated)
          SELECT p.run_id, c.rows_read, c.rejected, c.inserted, c.updated
          FROM run_params AS p
          CROSS JOIN (
            SELECT COUNT(*) AS rows_read,
                   COUNT(*) - COUNT(s.order_id) AS rejected,
                   COUNT(DISTINCT s.order_id)
                     FILTER (WHERE t.order_id IS NULL) AS inserted,
                   COUNT(DISTINCT s.order_id)
                     FILTER (WHERE s.updated_at > t.updated_at) AS updated
            FROM orders_stage AS s
            LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          ) AS c
          ON CONFLICT (run_id) DO NOTHING;

          COMMIT;
      - name: overwrote the counts on a retry
        message: >-
          The retry finds nothing to do, and replaces the record of the real
          load with zeros.
        sql: |
          BEGIN;

          INSERT INTO load_runs (run_id, rows_read, rejected, inserted, updated)
          SELECT p.run_id, c.rows_read, c.rejected, c.inserted, c.updated
          FROM run_params AS p
          CROSS JOIN (
            SELECT COUNT(*) AS rows_read,
                   COUNT(*) - COUNT(s.order_id) AS rejected,
                   COUNT(DISTINCT s.order_id)
                     FILTER (WHERE t.order_id IS NULL) AS inserted,
                   COUNT(DISTINCT s.order_id)
                     FILTER (WHERE s.updated_at > t.updated_at) AS updated
            FROM orders_stage AS s
            LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          ) AS c
          ON CONFLICT (run_id) DO UPDATE
          SET inserted = excluded.inserted, updated = excluded.updated;

          INSERT INTO dw_orders (order_id, amount, updated_at)
          SELECT order_id, amount, updated_at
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
          ON CONFLICT (order_id) DO UPDATE
          SET amount = excluded.amount, updated_at = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;

          COMMIT;
      - name: used no transaction
        message: >-
          A crash in between leaves a log row for a load that never
          happened.
        sql: |
          INSERT INTO load_runs (run_id, rows_read, rejected, inserted, updated)
          SELECT p.run_id, c.rows_read, c.rejected, c.inserted, c.updated
          FROM run_params AS p
          CROSS JOIN (
            SELECT COUNT(*) AS rows_read,
                   COUNT(*) - COUNT(s.order_id) AS rejected,
                   COUNT(DISTINCT s.order_id)
                     FILTER (WHERE t.order_id IS NULL) AS inserted,
                   COUNT(DISTINCT s.order_id)
                     FILTER (WHERE s.updated_at > t.updated_at) AS updated
            FROM orders_stage AS s
            LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          ) AS c
          ON CONFLICT (run_id) DO NOTHING;

          INSERT INTO dw_orders (order_id, amount, updated_at)
          SELECT order_id, amount, updated_at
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
          ON CONFLICT (order_id) DO UPDATE
          SET amount = excluded.amount, updated_at = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;
      - name: counted rows instead of orders
        message: >-
          An order staged twice is logged as two inserts or updates, so the
          log overstates what was loaded.
        sql: |
          BEGIN;

          INSERT INTO load_runs (run_id, rows_read, rejected, inserted, updated)
          SELECT p.run_id, c.rows_read, c.rejected, c.inserted, c.updated
          FROM run_params AS p
          CROSS JOIN (
            SELECT COUNT(*) AS rows_read,
                   COUNT(*) - COUNT(s.order_id) AS rejected,
                   COUNT(s.order_id)
                     FILTER (WHERE t.order_id IS NULL) AS inserted,
                   COUNT(s.order_id)
                     FILTER (WHERE s.updated_at > t.updated_at) AS updated
            FROM orders_stage AS s
            LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          ) AS c
          ON CONFLICT (run_id) DO NOTHING;

          INSERT INTO dw_orders (order_id, amount, updated_at)
          SELECT order_id, amount, updated_at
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
          ON CONFLICT (order_id) DO UPDATE
          SET amount = excluded.amount, updated_at = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;

          COMMIT;
      - name: logged nothing for an empty stage
        message: >-
          A night with no data looks the same as a night when the job never
          started.
        sql: |
          BEGIN;

          INSERT INTO load_runs (run_id, rows_read, rejected, inserted, updated)
          SELECT p.run_id, c.rows_read, c.rejected, c.inserted, c.updated
          FROM run_params AS p
          CROSS JOIN (
            SELECT COUNT(*) AS rows_read,
                   COUNT(*) - COUNT(s.order_id) AS rejected,
                   COUNT(DISTINCT s.order_id)
                     FILTER (WHERE t.order_id IS NULL) AS inserted,
                   COUNT(DISTINCT s.order_id)
                     FILTER (WHERE s.updated_at > t.updated_at) AS updated
            FROM orders_stage AS s
            LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
          ) AS c
          WHERE c.rows_read > 0
          ON CONFLICT (run_id) DO NOTHING;

          INSERT INTO dw_orders (order_id, amount, updated_at)
          SELECT order_id, amount, updated_at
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
          ON CONFLICT (order_id) DO UPDATE
          SET amount = excluded.amount, updated_at = excluded.updated_at
          WHERE excluded.updated_at > dw_orders.updated_at;

          COMMIT;
    also_right:
      - |
        CREATE TEMP TABLE earlier AS SELECT * FROM dw_orders;

        BEGIN;

        INSERT INTO dw_orders (order_id, amount, updated_at)
        SELECT order_id, amount, updated_at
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
        ON CONFLICT (order_id) DO UPDATE
        SET amount = excluded.amount, updated_at = excluded.updated_at
        WHERE excluded.updated_at > dw_orders.updated_at;

        INSERT INTO load_runs
        SELECT run_id,
               (SELECT COUNT(*) FROM orders_stage),
               (SELECT COUNT(*) FROM orders_stage WHERE order_id IS NULL),
               (SELECT COUNT(*) FROM dw_orders)
                 - (SELECT COUNT(*) FROM earlier),
               (SELECT COUNT(*)
                FROM dw_orders AS t JOIN earlier AS e USING (order_id)
                WHERE t.updated_at <> e.updated_at)
        FROM run_params
        WHERE run_id NOT IN (SELECT run_id FROM load_runs);

        COMMIT;
      - |
        BEGIN;

        CREATE TEMP TABLE todo AS
        SELECT s.*, t.order_id IS NULL AS is_new
        FROM (
          SELECT *,
                 ROW_NUMBER() OVER (
                   PARTITION BY order_id
                   ORDER BY updated_at DESC, load_seq DESC
                 ) AS rn
          FROM orders_stage
          WHERE order_id IS NOT NULL
        ) AS s
        LEFT JOIN dw_orders AS t ON t.order_id = s.order_id
        WHERE s.rn = 1
          AND (t.order_id IS NULL OR s.updated_at > t.updated_at);

        UPDATE dw_orders AS t
        SET amount = s.amount, updated_at = s.updated_at
        FROM todo AS s
        WHERE s.order_id = t.order_id;

        INSERT INTO dw_orders
        SELECT order_id, amount, updated_at FROM todo WHERE is_new;

        INSERT INTO load_runs VALUES (
          (SELECT run_id FROM run_params),
          (SELECT COUNT(*) FROM orders_stage),
          (SELECT COUNT(*) - COUNT(order_id) FROM orders_stage),
          (SELECT COUNT(*) FROM todo WHERE is_new),
          (SELECT COUNT(*) FROM todo WHERE NOT is_new)
        ) ON CONFLICT DO NOTHING;

        COMMIT;
    debrief: |
      The log is part of the load, so it must survive a retry too. Here
      the key of the log row does that, and the transaction makes sure
      that a logged run really happened.

      A failed run rolls its log row back with everything else. Record
      failures from outside the transaction.
