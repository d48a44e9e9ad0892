format: 1
title: Transformations
position: 6

dataset:
  engine: postgres
  schema: |
    CREATE TABLE orders (
      order_id    INTEGER PRIMARY KEY,
      customer_id INTEGER,  -- NULL for a guest
      order_date  DATE NOT NULL,
      amount      DECIMAL(10, 2) NOT NULL CHECK (amount >= 0)
    );
    CREATE TABLE order_versions (
      order_id   INTEGER NOT NULL,
      status     TEXT NOT NULL
        CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
      amount     DECIMAL(10, 2) CHECK (amount >= 0),
      updated_at TIMESTAMP NOT NULL,
      load_seq   INTEGER PRIMARY KEY  -- arrival order
    );
    CREATE TABLE deduped_orders (
      order_id INTEGER NOT NULL,
      status   TEXT NOT NULL
        CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled'))
    );
    CREATE TABLE categories (
      category_id INTEGER PRIMARY KEY,
      name        TEXT NOT NULL,
      parent_id   INTEGER  -- no foreign key: it may hold any number
    );
    CREATE TABLE stock_checks (
      product_id INTEGER NOT NULL,
      checked_on DATE NOT NULL,
      in_stock   BOOLEAN NOT NULL,
      PRIMARY KEY (product_id, checked_on)
    );
    CREATE TABLE page_views (
      view_id    INTEGER PRIMARY KEY,
      visitor_id INTEGER NOT NULL,
      viewed_at  TIMESTAMP NOT NULL
    );
    CREATE TABLE order_batch (
      order_id    INTEGER PRIMARY KEY,
      customer_id INTEGER,  -- NULL for a guest
      order_date  DATE NOT NULL
    );
    CREATE TABLE first_orders (
      customer_id INTEGER PRIMARY KEY,
      order_id    INTEGER NOT NULL,
      order_date  DATE NOT NULL
    );
    CREATE TABLE old_report (
      customer_id INTEGER,
      amount      DECIMAL(10, 2)
    );
    CREATE TABLE new_report (
      customer_id INTEGER,
      amount      DECIMAL(10, 2)
    );
  rows:
    orders: |
      order_id,customer_id,order_date,amount
      101,1,2026-01-05,40.00
      102,2,2026-01-19,25.00
      103,2,2026-01-20,10.00
      104,2,2026-01-20,30.00
      105,,2026-01-23,15.00
      106,1,2026-01-26,20.00
      107,3,2026-01-26,50.00
      108,3,2026-01-26,5.00
      109,,2026-01-26,35.00
      110,2,2026-01-27,10.00
    order_versions: |
      order_id,status,amount,updated_at,load_seq
      101,pending,40.00,2026-01-05 09:00:00,1
      101,shipped,40.00,2026-01-06 14:00:00,2
      102,paid,25.00,2026-01-19 11:00:00,3
      102,pending,30.00,2026-01-19 10:00:00,4
      103,pending,10.00,2026-01-20 08:00:00,5
      103,paid,10.00,2026-01-20 08:30:00,6
      103,cancelled,,2026-01-20 08:30:00,7
      104,paid,30.00,2026-01-20 16:00:00,8
    deduped_orders: |
      order_id,status
      101,shipped
      102,paid
      103,paid
      103,cancelled
    categories: |
      category_id,name,parent_id
      1,Kitchen,
      2,Cookware,1
      3,Pans,2
      4,Garden,
      5,Gifts,6
      6,Offers,5
      7,Candles,5
      8,Lamps,99
    stock_checks: |
      product_id,checked_on,in_stock
      1,2026-01-19,true
      1,2026-01-20,true
      1,2026-01-21,false
      1,2026-01-22,false
      1,2026-01-23,true
      2,2026-01-19,false
      2,2026-01-20,false
      2,2026-01-23,false
    page_views: |
      view_id,visitor_id,viewed_at
      1,1,2026-01-25 23:40:00
      2,1,2026-01-25 23:55:00
      3,1,2026-01-26 00:10:00
      4,1,2026-01-26 09:00:00
      5,2,2026-01-26 09:10:00
      6,1,2026-01-26 09:30:00
      7,1,2026-01-26 10:01:00
      8,2,2026-01-26 23:50:00
      9,2,2026-01-27 00:05:00
      10,1,2026-01-27 01:00:00
    order_batch: |
      order_id,customer_id,order_date
      106,1,2026-01-26
      107,3,2026-01-26
      108,3,2026-01-26
      109,,2026-01-26
      111,2,2026-01-12
    first_orders: |
      customer_id,order_id,order_date
      1,101,2026-01-05
      2,102,2026-01-19
    old_report: |
      customer_id,amount
      1,40.00
      2,10.00
      2,10.00
      3,50.00
      ,15.00
    new_report: |
      customer_id,amount
      1,40.00
      2,10.00
      3,55.00
      ,15.00

intro: |
  Between staging and the warehouse, rows are ranked, totalled, linked
  and grouped. Each of these steps makes a row's value depend on *other*
  rows, so ask of each: **which rows can it see?**

  A transformation that sees the wrong rows seldom raises an error. It
  returns a number that looks fine.

  ## What a window sees

  1. `WHERE` runs first. A row that it removes is gone for the window.
  2. `PARTITION BY` splits the rest. All NULLs go into one partition.
  3. `ORDER BY` sorts each partition. Rows that tie are *peers*.
  4. The *frame* picks the rows to use. With an `ORDER BY`, the default
     runs from the first row to the current row's last peer.

  Aggregates, `FIRST_VALUE` and `LAST_VALUE` obey the frame.
  `ROW_NUMBER`, `LAG` and `LEAD` ignore it.

  ## The labs

  It is 27 January 2026, and you are going through the shop's nightly
  transformations.

  - **Windows**: replace a subquery, and choose the right frame.
  - **Dedupes**: audit a bad one, and test any other.
  - **Recursion**: walk a tree, then one that has a loop in it.
  - **Runs of rows**: islands and sessions.
  - **Batches**: what an overlap repairs, and what it cannot.
  - **Rewrites**: show that the rows have not changed.

  Write PostgreSQL. The last two examples show how to see what a window
  costs.

examples:
  - title: Three frames over one sort
    text: |
      Orders 103 and 104 share a date, so they are peers.

      `ROWS` counts rows and stops at the current one. `RANGE` compares
      values and takes in all its peers. Leave the frame out and you get
      `RANGE`. Leave the `ORDER BY` out too and you get the whole
      partition.
    sql: |
      SELECT order_id, order_date, amount,
             SUM(amount) OVER (
               ORDER BY order_date, order_id ROWS UNBOUNDED PRECEDING
             ) AS by_rows,
             SUM(amount) OVER (
               ORDER BY order_date RANGE UNBOUNDED PRECEDING
             ) AS by_range,
             SUM(amount) OVER () AS whole
      FROM orders
      WHERE customer_id = 2
      ORDER BY order_date, order_id;

  - title: WHERE runs before the window
    text: |
      Both queries number each customer's orders and show 26 January.

      The first filters and then numbers, so order 106 looks like customer
      1's first. The second numbers and then filters, and finds that it is
      the second. Every incremental load has such a filter.
    sql: |
      SELECT order_id, customer_id,
             ROW_NUMBER() OVER (
               PARTITION BY customer_id ORDER BY order_date, order_id
             ) AS nth
      FROM orders
      WHERE customer_id IS NOT NULL AND order_date = DATE '2026-01-26'
      ORDER BY order_id;

      SELECT order_id, customer_id, nth
      FROM (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY customer_id ORDER BY order_date, order_id
               ) AS nth
        FROM orders
        WHERE customer_id IS NOT NULL
      ) AS numbered
      WHERE order_date = DATE '2026-01-26'
      ORDER BY order_id;

  - title: Watch a recursion go round
    text: |
      A recursive CTE starts with the rows above `UNION ALL`. It then runs
      the query below on the rows of the last round, until a round adds
      none.

      From Pans, the climb ends at Kitchen. From Candles, it meets Gifts
      and Offers, which are each other's parent. Only `step < 6` ends that
      one. It is the **depth guard**.
    sql: |
      WITH RECURSIVE climb AS (
        SELECT name AS started_at, 0 AS step, name, parent_id
        FROM categories
        WHERE name IN ('Pans', 'Candles')
        UNION ALL
        SELECT c.started_at, c.step + 1, p.name, p.parent_id
        FROM climb AS c
        JOIN categories AS p ON p.category_id = c.parent_id
        WHERE c.step < 6
      )
      SELECT started_at, step, name
      FROM climb
      ORDER BY started_at, step;

  - title: A running sum of breaks
    text: |
      To give each run of like rows a number, put a 1 on every row that
      starts a run and a 0 on the rest. The running sum of those marks
      stays level within a run and steps up at the next.

      Product 1 is in stock twice, and the two spells get different
      numbers. Group by that number to get one row for each.
    sql: |
      WITH marked AS (
        SELECT checked_on, in_stock,
               CASE
                 WHEN in_stock = LAG(in_stock) OVER (ORDER BY checked_on)
                 THEN 0 ELSE 1
               END AS is_break
        FROM stock_checks
        WHERE product_id = 1
      )
      SELECT checked_on, in_stock, is_break,
             SUM(is_break) OVER (ORDER BY checked_on) AS island
      FROM marked
      ORDER BY checked_on;

  - title: Read a plan
    text: |
      `EXPLAIN` shows how a query would run, without running it. Rows flow
      from the scans at the bottom to the result at the top.

      This query uses a correlated subquery to find what each customer had
      spent by the day of each order. Count the scans of `orders`: there
      are two.

      The subquery is the `SubPlan`, which PostgreSQL runs again for every
      order.
    sql: |
      EXPLAIN
      SELECT o.order_id,
             (SELECT SUM(x.amount) FROM orders AS x
              WHERE x.customer_id = o.customer_id
                AND x.order_date <= o.order_date) AS spent
      FROM orders AS o
      WHERE o.customer_id IS NOT NULL;
    steps:
      - title: The same rows from a window
        text: |
          Now there is one scan, with a `Sort` and a `WindowAgg` above it.

          Row counts in a plan are estimates. Before you call a rewrite
          faster, time both with `EXPLAIN ANALYZE` on data of a real size.
        sql: |
          EXPLAIN
          SELECT order_id,
                 SUM(amount) OVER (
                   PARTITION BY customer_id ORDER BY order_date
                 ) AS spent
          FROM orders
          WHERE customer_id IS NOT NULL;

  - title: Count the sorts
    text: |
      A window needs its rows sorted, and on a large table the sort is most
      of the cost. You pay for each different `PARTITION BY` and
      `ORDER BY`, not for each function.

      Here three functions share one specification, so they cost **one**
      sort. Count the `Sort` and `Incremental Sort` nodes.
    sql: |
      EXPLAIN
      SELECT order_id,
             ROW_NUMBER() OVER w AS nth,
             LAG(amount) OVER w AS previous_amount,
             SUM(amount) OVER w AS spent
      FROM orders
      WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);
    steps:
      - title: Three specifications
        text: |
          Still three functions, but one sorts the other way and one
          partitions by another column. That makes **three** sorts.
        sql: |
          EXPLAIN
          SELECT order_id,
                 SUM(amount) OVER (
                   PARTITION BY customer_id ORDER BY order_date, order_id
                 ) AS spent,
                 FIRST_VALUE(amount) OVER (
                   PARTITION BY customer_id
                   ORDER BY order_date DESC, order_id DESC
                 ) AS latest_amount,
                 RANK() OVER (
                   PARTITION BY order_date ORDER BY amount DESC
                 ) AS rank_in_day
          FROM orders;

      - title: Save a sort
        text: |
          The first row going backwards is the last row going forwards. With
          `LAST_VALUE` and a full frame, `latest_amount` shares the sort of
          `spent`. The rows are the same, for **two** sorts.

          PostgreSQL still shows three `WindowAgg` nodes, but one of them has
          no `Sort` of its own. A different frame needs no new sort.
        sql: |
          EXPLAIN
          SELECT order_id,
                 SUM(amount) OVER w AS spent,
                 LAST_VALUE(amount) OVER (
                   w ROWS BETWEEN UNBOUNDED PRECEDING
                              AND UNBOUNDED FOLLOWING
                 ) AS latest_amount,
                 RANK() OVER (
                   PARTITION BY order_date ORDER BY amount DESC
                 ) AS rank_in_day
          FROM orders
          WINDOW w AS (
            PARTITION BY customer_id ORDER BY order_date, order_id
          );

labs:
  - id: subquery-to-window
    title: Rewrite a subquery as a window
    tables: [orders]
    task: |
      The query in the editor gives the right rows, but it searches `orders`
      twice for every order and now takes all night. Can you rewrite it with
      window functions, without changing a single value?

      Return one row per order, in any order:

      - `order_id`
      - `customer_orders`: how many orders its customer has, this one
        included.
      - `customer_total`: the sum of `amount` over those orders.

      A guest order has a NULL `customer_id`. It stays in the result, with 0
      for `customer_orders` and NULL for `customer_total`.
    key: order_id
    requires: [window]
    starter: |
      SELECT o.order_id,
             (SELECT COUNT(*) FROM orders AS x
              WHERE x.customer_id = o.customer_id) AS customer_orders,
             (SELECT SUM(x.amount) FROM orders AS x
              WHERE x.customer_id = o.customer_id) AS customer_total
      FROM orders AS o;
    solution: |
      SELECT order_id,
             COUNT(customer_id) OVER w AS customer_orders,
             CASE WHEN customer_id IS NOT NULL
                  THEN SUM(amount) OVER w
             END AS customer_total
      FROM orders
      WINDOW w AS (PARTITION BY customer_id);
    expected: expected/subquery-to-window.csv
    cases:
      - name: customer 0 is not a guest
        rows:
          orders: |
            order_id,customer_id,order_date,amount
            1,0,2026-01-20,5.00
            2,,2026-01-20,8.00
    hints:
      - >-
        The column that ties the subquery to the outer row becomes the
        window's `PARTITION BY`.
      - >-
        Compare orders 105 and 109 before and after. `=` never matches a
        NULL, but `PARTITION BY` puts all the NULLs together.
      - >-
        Use `OVER (PARTITION BY customer_id)` with no `ORDER BY`, then deal
        with the guests: `COUNT(customer_id)` skips them, and a `CASE` can
        blank their total.
    mistakes:
      - name: pooled the guests
        message: >-
          `PARTITION BY` treats all guests as one customer, who would soon
          be the biggest spender in the warehouse. The subquery matched them
          with nobody.
        sql: |
          SELECT order_id,
                 COUNT(*) OVER w AS customer_orders,
                 SUM(amount) OVER w AS customer_total
          FROM orders
          WINDOW w AS (PARTITION BY customer_id);
      - name: dropped the guest orders
        message: >-
          The guest orders are gone, and their revenue is missing from
          everything built on this table. Keep the rows and change their
          values.
        sql: |
          SELECT order_id,
                 COUNT(*) OVER w AS customer_orders,
                 SUM(amount) OVER w AS customer_total
          FROM orders
          WHERE customer_id IS NOT NULL
          WINDOW w AS (PARTITION BY customer_id);
      - name: made it a running total
        message: >-
          An `ORDER BY` in the window ends the frame at the current row. A
          customer's early orders then show only part of the total.
        sql: |
          SELECT order_id,
                 COUNT(customer_id) OVER w AS customer_orders,
                 CASE WHEN customer_id IS NOT NULL
                      THEN SUM(amount) OVER w
                 END AS customer_total
          FROM orders
          WINDOW w AS (PARTITION BY customer_id ORDER BY order_date);
    also_right:
      - |
        SELECT order_id,
               COUNT(customer_id) OVER (PARTITION BY customer_id)
                 AS customer_orders,
               SUM(amount) FILTER (WHERE customer_id IS NOT NULL)
                 OVER (PARTITION BY customer_id) AS customer_total
        FROM orders;
      - |
        SELECT order_id,
               COUNT(*) OVER (PARTITION BY customer_id) AS customer_orders,
               SUM(amount) OVER (PARTITION BY customer_id) AS customer_total
        FROM orders
        WHERE customer_id IS NOT NULL
        UNION ALL
        SELECT order_id, 0, NULL FROM orders WHERE customer_id IS NULL;
    debrief: |
      A window works out each group once and keeps every row, which makes it
      the usual replacement for a correlated aggregate.

      The two differ on NULL keys. Look at those first whenever you turn a
      join or a subquery into a partition.

  - id: previous-order-lag
    title: Look at the previous row
    tables: [orders]
    task: |
      The repeat-purchase report finds each order's predecessor with two more
      subqueries. It is slow, and it says that order 104 followed 102, when
      103 came in between. Can you redo it with a window?

      A customer's orders run by `order_date`, and within a date by
      `order_id`. A higher id may have an earlier date. Leave out guest
      orders, whose `customer_id` is NULL.

      Return one row per order, in any order:

      - `order_id`
      - `previous_id`: the id of the same customer's order just before it.
      - `days_since`: the whole number of days since that order, which is 0
        on the same date.

      Both are NULL for a customer's first order.
    key: order_id
    requires: [window]
    starter: |
      SELECT o.order_id,
             (SELECT MAX(x.order_id) FROM orders AS x
              WHERE x.customer_id = o.customer_id
                AND x.order_date < o.order_date) AS previous_id,
             (SELECT o.order_date - MAX(x.order_date) FROM orders AS x
              WHERE x.customer_id = o.customer_id
                AND x.order_date < o.order_date) AS days_since
      FROM orders AS o
      WHERE o.customer_id IS NOT NULL;
    solution: |
      SELECT order_id,
             LAG(order_id) OVER w AS previous_id,
             order_date - LAG(order_date) OVER w AS days_since
      FROM orders
      WHERE customer_id IS NOT NULL
      WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);
    expected: expected/previous-order-lag.csv
    hints:
      - >-
        `LAG(x)` gives `x` from the previous row of the partition, or NULL
        on its first row.
      - >-
        Partition by the customer and sort by `order_date, order_id`. One
        date minus another is a number of days.
    mistakes:
      - name: sorted by id alone
        message: >-
          An order that was entered late follows one with a later date. The
          gap is negative, and drags down the average time between orders.
        sql: |
          SELECT order_id,
                 LAG(order_id) OVER w AS previous_id,
                 order_date - LAG(order_date) OVER w AS days_since
          FROM orders
          WHERE customer_id IS NOT NULL
          WINDOW w AS (PARTITION BY customer_id ORDER BY order_id);
      - name: left ties to chance
        message: >-
          Two orders on one date can come either way round, so each reload
          may link them differently. Add `order_id` to the sort.
        sql: |
          SELECT order_id,
                 LAG(order_id) OVER w AS previous_id,
                 order_date - LAG(order_date) OVER w AS days_since
          FROM orders
          WHERE customer_id IS NOT NULL
          WINDOW w AS (PARTITION BY customer_id ORDER BY order_date);
      - name: gave first orders a gap of 0
        message: >-
          A first order now looks like a same-day repeat, so customers seem
          to come back sooner than they do.
        sql: |
          SELECT order_id,
                 LAG(order_id) OVER w AS previous_id,
                 COALESCE(order_date - LAG(order_date) OVER w, 0) AS days_since
          FROM orders
          WHERE customer_id IS NOT NULL
          WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);
      - name: linked the guests together
        message: >-
          All guests share one partition, so strangers count as one loyal
          customer.
        sql: |
          SELECT order_id,
                 LAG(order_id) OVER w AS previous_id,
                 order_date - LAG(order_date) OVER w AS days_since
          FROM orders
          WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, order_id);
    also_right:
      - |
        WITH numbered AS (
          SELECT *,
                 ROW_NUMBER() OVER (
                   PARTITION BY customer_id ORDER BY order_date, order_id
                 ) AS nth
          FROM orders
        )
        SELECT o.order_id, p.order_id AS previous_id,
               o.order_date - p.order_date AS days_since
        FROM numbered AS o
        LEFT JOIN numbered AS p
          ON p.customer_id = o.customer_id AND p.nth = o.nth - 1
        WHERE o.customer_id IS NOT NULL;
      - |
        SELECT order_id, MAX(order_id) OVER w AS previous_id,
               order_date - MAX(order_date) OVER w AS days_since
        FROM orders
        WHERE customer_id IS NOT NULL
        WINDOW w AS (
          PARTITION BY customer_id ORDER BY order_date, order_id
          ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING
        );
    debrief: |
      Both `LAG`s use one window, so their values come from the same row and
      cost one sort. The two subqueries could each pick a different order.

      Comparing a row with the one before it is also the first step towards
      islands and sessions, later in this lesson.

  - id: rows-or-range
    title: ROWS or RANGE on tied dates
    tables: [orders]
    task: |
      Finance says that our sales ledger jumps: orders 103 and 104 show the
      same running total. They want two totals on each line, and at present
      they get one of them twice.

      Return one row per order, in any order:

      - `order_id`
      - `after_order`: the sum of `amount` up to and including this order.
        Orders count by `order_date`, and within a date by `order_id`.
      - `after_day`: the sum of `amount` up to the end of this order's date.

      Both totals cover the whole shop, guests included. An order can be
      entered late, so a higher id may have an earlier date.
    key: order_id
    starter: |
      SELECT order_id,
             SUM(amount) OVER (ORDER BY order_date) AS after_order,
             SUM(amount) OVER (ORDER BY order_date) AS after_day
      FROM orders;
    solution: |
      SELECT order_id,
             SUM(amount) OVER (
               ORDER BY order_date, order_id
               ROWS UNBOUNDED PRECEDING
             ) AS after_order,
             SUM(amount) OVER (
               ORDER BY order_date
               RANGE UNBOUNDED PRECEDING
             ) AS after_day
      FROM orders;
    expected: expected/rows-or-range.csv
    hints:
      - >-
        Which of the two columns is already right? The default frame takes
        in every row that ties with the current one.
      - >-
        For `after_order`, no two rows may tie. Add `order_id` to its sort
        and use `ROWS`. Leave `after_day` sorted by the date alone.
    mistakes:
      - name: kept the default frame
        message: >-
          The default frame is `RANGE`, so each order takes in all the
          others of its day. The ledger no longer rises by the amount on
          each line.
        sql: |
          SELECT order_id,
                 SUM(amount) OVER (ORDER BY order_date) AS after_order,
                 SUM(amount) OVER (ORDER BY order_date) AS after_day
          FROM orders;
      - name: used ROWS with no tie-breaker
        message: >-
          `ROWS` takes tied orders in whatever order it meets them. The same
          data can give a different ledger after a reload. Add `order_id` to
          the sort.
        sql: |
          SELECT order_id,
                 SUM(amount) OVER (
                   ORDER BY order_date
                   ROWS UNBOUNDED PRECEDING
                 ) AS after_order,
                 SUM(amount) OVER (
                   ORDER BY order_date
                   RANGE UNBOUNDED PRECEDING
                 ) AS after_day
          FROM orders;
      - name: broke the tie in both totals
        message: >-
          With `order_id` in its sort, `after_day` has no peers left and
          stops in the middle of the day. One date then has several closing
          totals.
        sql: |
          SELECT order_id,
                 SUM(amount) OVER (
                   ORDER BY order_date, order_id
                   ROWS UNBOUNDED PRECEDING
                 ) AS after_order,
                 SUM(amount) OVER (
                   ORDER BY order_date, order_id
                   RANGE UNBOUNDED PRECEDING
                 ) AS after_day
          FROM orders;
      - name: sorted by id alone
        message: >-
          An order that was entered late is booked after the orders of later
          days, so the ledger disagrees with the closing totals.
        sql: |
          SELECT order_id,
                 SUM(amount) OVER (
                   ORDER BY order_id
                   ROWS UNBOUNDED PRECEDING
                 ) AS after_order,
                 SUM(amount) OVER (
                   ORDER BY order_date
                   RANGE UNBOUNDED PRECEDING
                 ) AS after_day
          FROM orders;
    also_right:
      - |
        SELECT o.order_id,
               (SELECT SUM(x.amount) FROM orders AS x
                WHERE x.order_date < o.order_date
                   OR (x.order_date = o.order_date
                       AND x.order_id <= o.order_id)) AS after_order,
               (SELECT SUM(x.amount) FROM orders AS x
                WHERE x.order_date <= o.order_date) AS after_day
        FROM orders AS o;
      - |
        WITH ledger AS (
          SELECT *,
                 SUM(amount) OVER (ORDER BY order_date, order_id) AS after_order
          FROM orders
        )
        SELECT order_id, after_order,
               MAX(after_order) OVER (PARTITION BY order_date) AS after_day
        FROM ledger;
    debrief: |
      In a running total, `ROWS` and `RANGE` agree until two rows tie. Test
      data with one row a day will never tell them apart.

      Decide what a tie should mean. If tied rows share a value, use `RANGE`.
      If each gets its own, use `ROWS` and end the sort on a unique column.

  - id: seven-calendar-days
    title: Seven days, not seven rows
    tables: [orders]
    task: |
      The "last 7 days" figure for 19 January includes a sale from the 5th.
      It seems to go wrong whenever we have days with no orders. Can you fix
      it?

      Return one row for each date that has an order, ordered by date:

      - `order_date`
      - `week_amount`: the sum of `amount` on that date and the six calendar
        days before it. For the 26th, that is the 20th to the 26th.

      Every order counts, guests included. A date with no orders gets no row.
    key: order_date
    order_by: [order_date]
    starter: |
      SELECT order_date,
             SUM(SUM(amount)) OVER (
               ORDER BY order_date
               ROWS BETWEEN 6 PRECEDING AND CURRENT ROW
             ) AS week_amount
      FROM orders
      GROUP BY order_date
      ORDER BY order_date;
    solution: |
      SELECT order_date,
             SUM(SUM(amount)) OVER (
               ORDER BY order_date
               RANGE BETWEEN INTERVAL '6 days' PRECEDING AND CURRENT ROW
             ) AS week_amount
      FROM orders
      GROUP BY order_date
      ORDER BY order_date;
    expected: expected/seven-calendar-days.csv
    hints:
      - >-
        `6 PRECEDING` in a `ROWS` frame means six rows, however old they
        are.
      - >-
        A `RANGE` frame measures distance in the sort column. For a date,
        give the distance as an interval.
      - >-
        Use `RANGE BETWEEN INTERVAL '6 days' PRECEDING AND CURRENT ROW`.
    mistakes:
      - name: counted rows, not days
        message: >-
          Each quiet day stretches the frame further into the past, so the
          weekly figure is most inflated when trade is slowest.
        sql: |
          SELECT order_date,
                 SUM(SUM(amount)) OVER (
                   ORDER BY order_date
                   ROWS BETWEEN 6 PRECEDING AND CURRENT ROW
                 ) AS week_amount
          FROM orders
          GROUP BY order_date
          ORDER BY order_date;
      - name: covered eight days
        message: >-
          Seven days back plus the current one makes eight. One weekday is
          counted twice in every figure.
        sql: |
          SELECT order_date,
                 SUM(SUM(amount)) OVER (
                   ORDER BY order_date
                   RANGE BETWEEN INTERVAL '7 days' PRECEDING AND CURRENT ROW
                 ) AS week_amount
          FROM orders
          GROUP BY order_date
          ORDER BY order_date;
      - name: returned a row per order
        message: >-
          A busy date comes out once for each order. Any chart that adds up
          these rows multiplies the figure.
        sql: |
          SELECT order_date,
                 SUM(amount) OVER (
                   ORDER BY order_date
                   RANGE BETWEEN INTERVAL '6 days' PRECEDING AND CURRENT ROW
                 ) AS week_amount
          FROM orders
          ORDER BY order_date;
    also_right:
      - |
        SELECT d.order_date, SUM(o.amount) AS week_amount
        FROM (SELECT DISTINCT order_date FROM orders) AS d
        JOIN orders AS o
          ON o.order_date BETWEEN d.order_date - 6 AND d.order_date
        GROUP BY d.order_date
        ORDER BY d.order_date;
      - |
        SELECT DISTINCT order_date,
               SUM(amount) OVER (
                 ORDER BY order_date - DATE '2026-01-01' RANGE 6 PRECEDING
               ) AS week_amount
        FROM orders
        ORDER BY 1;
    debrief: |
      `ROWS 6 PRECEDING` is a week only when there is exactly one row for
      every day. A date spine makes that true. `RANGE` with an interval does
      not need it.

  - id: last-value-frame
    title: LAST_VALUE and its frame
    tables: [order_versions]
    task: |
      Support wants to see, beside each version of an order, how that order
      began and how it ended. Our query says that order 101 ended as both
      `pending` and `shipped`. Can you fix it?

      An order's versions run from oldest to newest by `updated_at`. Among
      those that share a time, a higher `load_seq` is newer.

      Return one row per version, in any order:

      - `load_seq` and `order_id`
      - `first_status`: the status of the order's oldest version.
      - `final_status`: the status of its newest version.
    key: load_seq
    starter: |
      SELECT load_seq, order_id,
             FIRST_VALUE(status) OVER w AS first_status,
             LAST_VALUE(status) OVER w AS final_status
      FROM order_versions
      WINDOW w AS (
        PARTITION BY order_id
        ORDER BY updated_at, load_seq
      );
    solution: |
      SELECT load_seq, order_id,
             FIRST_VALUE(status) OVER w AS first_status,
             LAST_VALUE(status) OVER w AS final_status
      FROM order_versions
      WINDOW w AS (
        PARTITION BY order_id
        ORDER BY updated_at, load_seq
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
      );
    expected: expected/last-value-frame.csv
    cases:
      - name: the newer version arrives first, a second apart
        rows:
          order_versions: |
            order_id,status,amount,updated_at,load_seq
            201,paid,5.00,2026-01-20 09:00:11,1
            201,pending,5.00,2026-01-20 09:00:10,2
    hints:
      - >-
        Add `status` to the output and compare it with `final_status`. What
        is the last row that each version can see?
      - >-
        `LAST_VALUE` returns the last row of the frame, and the default
        frame ends at the current row. Make it end at `UNBOUNDED FOLLOWING`.
    mistakes:
      - name: kept the default frame
        message: >-
          The frame ends at the current row, so `LAST_VALUE` just repeats
          that row's status. Shipped orders would be reported as stuck.
        sql: |
          SELECT load_seq, order_id,
                 FIRST_VALUE(status) OVER w AS first_status,
                 LAST_VALUE(status) OVER w AS final_status
          FROM order_versions
          WINDOW w AS (
            PARTITION BY order_id
            ORDER BY updated_at, load_seq
          );
      - name: left ties to chance
        message: >-
          When two versions share a time, either can come last. An order
          could be paid in one run and cancelled in the next.
        sql: |
          SELECT load_seq, order_id,
                 FIRST_VALUE(status) OVER w AS first_status,
                 LAST_VALUE(status) OVER w AS final_status
          FROM order_versions
          WINDOW w AS (
            PARTITION BY order_id
            ORDER BY updated_at
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
          );
      - name: sorted by arrival
        message: >-
          A version that was delayed on its way becomes the final one, and a
          paid order ends as pending. Sort by `updated_at` first.
        sql: |
          SELECT load_seq, order_id,
                 FIRST_VALUE(status) OVER w AS first_status,
                 LAST_VALUE(status) OVER w AS final_status
          FROM order_versions
          WINDOW w AS (
            PARTITION BY order_id
            ORDER BY load_seq
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
          );
      - name: used MIN and MAX of the status
        message: >-
          These follow the alphabet, not the clock. Every cancelled order
          would seem to have started out cancelled.
        sql: |
          SELECT load_seq, order_id,
                 MIN(status) OVER w AS first_status,
                 MAX(status) OVER w AS final_status
          FROM order_versions
          WINDOW w AS (
            PARTITION BY order_id
            ORDER BY updated_at, load_seq
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
          );
    also_right:
      - |
        SELECT load_seq, order_id,
               FIRST_VALUE(status) OVER (
                 PARTITION BY order_id ORDER BY updated_at, load_seq
               ) AS first_status,
               FIRST_VALUE(status) OVER (
                 PARTITION BY order_id ORDER BY updated_at DESC, load_seq DESC
               ) AS final_status
        FROM order_versions;
      - |
        WITH history AS (
          SELECT order_id,
                 ARRAY_AGG(status ORDER BY updated_at, load_seq) AS statuses,
                 COUNT(*) AS n
          FROM order_versions
          GROUP BY order_id
        )
        SELECT load_seq, order_id,
               statuses[1] AS first_status, statuses[n] AS final_status
        FROM order_versions JOIN history USING (order_id);
    debrief: |
      `FIRST_VALUE` works with the default frame because that frame starts at
      the first row. `LAST_VALUE` needs the frame spelled out.

      `FIRST_VALUE` over the reversed sort is right too, but beside a forward
      window it costs a second sort. The example "Count the sorts" shows it.

  - id: max-per-column-audit
    title: The row that never existed
    tables: [order_versions]
    task: |
      An old job dedupes `order_versions` by taking `MAX` of each column. It
      has order 102 as pending, though the customer paid. Before we replace
      it, can you list the orders that it gets wrong?

      - The job stores `MAX(status)` and `MAX(amount)` for each order.
      - The true row is the version with the newest `updated_at`. A tie goes
        to the highest `load_seq`.
      - An order is wrong when its stored status or amount differs from the
        true row's. NULL differs from any number, and equals NULL.

      Return one row per wrong order, in any order: `order_id`, `max_status`,
      `max_amount`, `true_status` and `true_amount`.
    key: order_id
    starter: |
      SELECT order_id,
             MAX(status) AS max_status, MAX(amount) AS max_amount,
             NULL AS true_status, NULL AS true_amount
      FROM order_versions
      GROUP BY order_id;
    solution: |
      WITH compared AS (
        SELECT order_id,
               MAX(status) OVER (PARTITION BY order_id) AS max_status,
               MAX(amount) OVER (PARTITION BY order_id) AS max_amount,
               status AS true_status, amount AS true_amount,
               ROW_NUMBER() OVER (
                 PARTITION BY order_id
                 ORDER BY updated_at DESC, load_seq DESC
               ) AS rn
        FROM order_versions
      )
      SELECT order_id, max_status, max_amount, true_status, true_amount
      FROM compared
      WHERE rn = 1
        AND (max_status <> true_status
          OR max_amount IS DISTINCT FROM true_amount);
    expected: expected/max-per-column-audit.csv
    cases:
      - name: an amount cleared, and a row made of two versions
        rows:
          order_versions: |
            order_id,status,amount,updated_at,load_seq
            201,paid,20.00,2026-01-20 09:00:00,1
            201,shipped,,2026-01-21 09:00:00,2
            202,paid,,2026-01-20 09:00:00,3
            203,pending,10.00,2026-01-20 09:00:00,4
            203,paid,12.00,2026-01-20 10:00:00,5
            204,paid,9.00,2026-01-20 09:00:00,6
            204,paid,0.00,2026-01-20 09:00:00,7
      - name: a zero amount cleared
        rows:
          order_versions: |
            order_id,status,amount,updated_at,load_seq
            201,paid,0.00,2026-01-20 09:00:00,1
            201,shipped,,2026-01-21 09:00:00,2
    hints:
      - >-
        Put what the job stores beside each version: `MAX(...) OVER
        (PARTITION BY order_id)` does that without losing any rows.
      - >-
        Pick the true row with `ROW_NUMBER()`, sorted by `updated_at DESC,
        load_seq DESC`.
      - >-
        Outside that query, keep the true rows where either column differs.
        `MAX` skips NULLs, so compare the amounts with `IS DISTINCT FROM`.
    mistakes:
      - name: compared amounts with <>
        message: >-
          When the newest version clears the amount, `MAX` brings an old one
          back. `<>` gives NULL for that pair, so the audit passes revenue
          that no longer exists.
        sql: |
          WITH compared AS (
            SELECT order_id,
                   MAX(status) OVER (PARTITION BY order_id) AS max_status,
                   MAX(amount) OVER (PARTITION BY order_id) AS max_amount,
                   status AS true_status, amount AS true_amount,
                   ROW_NUMBER() OVER (
                     PARTITION BY order_id
                     ORDER BY updated_at DESC, load_seq DESC
                   ) AS rn
            FROM order_versions
          )
          SELECT order_id, max_status, max_amount, true_status, true_amount
          FROM compared
          WHERE rn = 1
            AND (max_status <> true_status
              OR max_amount <> true_amount);
      - name: required both columns to differ
        message: >-
          One wrong column is enough. An order with the right amount and the
          wrong status would never be repaired.
        sql: |
          WITH compared AS (
            SELECT order_id,
                   MAX(status) OVER (PARTITION BY order_id) AS max_status,
                   MAX(amount) OVER (PARTITION BY order_id) AS max_amount,
                   status AS true_status, amount AS true_amount,
                   ROW_NUMBER() OVER (
                     PARTITION BY order_id
                     ORDER BY updated_at DESC, load_seq DESC
                   ) AS rn
            FROM order_versions
          )
          SELECT order_id, max_status, max_amount, true_status, true_amount
          FROM compared
          WHERE rn = 1
            AND (max_status <> true_status
             AND max_amount IS DISTINCT FROM true_amount);
      - name: kept ties with RANK
        message: >-
          Versions that share the newest time all count as true, so the
          repair would get two answers for one order, or change one that was
          right.
        sql: |
          WITH compared AS (
            SELECT order_id,
                   MAX(status) OVER (PARTITION BY order_id) AS max_status,
                   MAX(amount) OVER (PARTITION BY order_id) AS max_amount,
                   status AS true_status, amount AS true_amount,
                   RANK() OVER (
                     PARTITION BY order_id
                     ORDER BY updated_at DESC
                   ) AS rn
            FROM order_versions
          )
          SELECT order_id, max_status, max_amount, true_status, true_amount
          FROM compared
          WHERE rn = 1
            AND (max_status <> true_status
              OR max_amount IS DISTINCT FROM true_amount);
      - name: trusted the last row to arrive
        message: >-
          The last row to arrive may be an old one. The audit would pass
          order 102 as pending.
        sql: |
          WITH compared AS (
            SELECT order_id,
                   MAX(status) OVER (PARTITION BY order_id) AS max_status,
                   MAX(amount) OVER (PARTITION BY order_id) AS max_amount,
                   status AS true_status, amount AS true_amount,
                   ROW_NUMBER() OVER (
                     PARTITION BY order_id
                     ORDER BY load_seq DESC
                   ) AS rn
            FROM order_versions
          )
          SELECT order_id, max_status, max_amount, true_status, true_amount
          FROM compared
          WHERE rn = 1
            AND (max_status <> true_status
              OR max_amount IS DISTINCT FROM true_amount);
    also_right:
      - |
        SELECT *
        FROM (
          SELECT DISTINCT ON (order_id) order_id,
                 MAX(status) OVER (PARTITION BY order_id) AS max_status,
                 MAX(amount) OVER (PARTITION BY order_id) AS max_amount,
                 status AS true_status, amount AS true_amount
          FROM order_versions
          ORDER BY order_id, updated_at DESC, load_seq DESC
        ) AS both_rows
        WHERE max_status <> true_status
           OR COALESCE(max_amount, -1) <> COALESCE(true_amount, -1);
      - |
        SELECT t.order_id,
               MAX(v.status) AS max_status, MAX(v.amount) AS max_amount,
               t.status AS true_status, t.amount AS true_amount
        FROM order_versions AS t
        JOIN order_versions AS v ON v.order_id = t.order_id
        WHERE NOT EXISTS (
          SELECT 1 FROM order_versions AS n
          WHERE n.order_id = t.order_id
            AND (n.updated_at, n.load_seq) > (t.updated_at, t.load_seq)
        )
        GROUP BY t.order_id, t.status, t.amount
        HAVING MAX(v.status) <> t.status
            OR MAX(v.amount) IS DISTINCT FROM t.amount;
    debrief: |
      Each aggregate picks its value without regard to the others. One `MAX`
      takes the status that comes last in the alphabet, another the largest
      amount, and together they can make a row that nobody ever sent.

      The result has one row per key, so a uniqueness test passes. To dedupe,
      choose a whole row.

  - id: assert-dedupe-both-ways
    title: Assert a dedupe both ways
    tables: [order_versions, deduped_orders]
    task: |
      `deduped_orders` should hold exactly one row for each order in
      `order_versions`. Our only test looks for duplicates, and it once passed
      on an empty table. Can you write a better one?

      Return `order_id` and `problem`, in any order. The problems are:

      - `doubled`: the order has more than one row in `deduped_orders`,
        whether or not those rows are alike.
      - `dropped`: it is in `order_versions` but not in `deduped_orders`.
      - `invented`: it is in `deduped_orders` but not in `order_versions`.

      Report each problem of an order once. An order can be both doubled and
      invented, and then gets two rows. Only the keys are tested, and none is
      NULL. A sound dedupe gives no rows.
    key: [order_id, problem]
    starter: |
      SELECT order_id, 'doubled' AS problem
      FROM deduped_orders
      GROUP BY order_id
      HAVING COUNT(*) > 1;
    solution: |
      SELECT order_id, 'doubled' AS problem
      FROM deduped_orders
      GROUP BY order_id
      HAVING COUNT(*) > 1
      UNION ALL
      SELECT DISTINCT COALESCE(v.order_id, d.order_id),
             CASE WHEN d.order_id IS NULL THEN 'dropped' ELSE 'invented' END
      FROM order_versions AS v
      FULL JOIN deduped_orders AS d ON d.order_id = v.order_id
      WHERE v.order_id IS NULL OR d.order_id IS NULL;
    expected: expected/assert-dedupe-both-ways.csv
    cases:
      - name: every problem at once
        rows:
          order_versions: |
            order_id,status,amount,updated_at,load_seq
            201,paid,5.00,2026-01-20 09:00:00,1
            201,shipped,5.00,2026-01-21 09:00:00,2
            202,paid,8.00,2026-01-20 09:00:00,3
          deduped_orders: |
            order_id,status
            202,paid
            202,paid
            203,paid
            203,shipped
            203,shipped
            204,paid
    hints:
      - >-
        Both sides of a count check come to four here, and yet two orders
        are wrong. Compare keys, not counts.
      - >-
        The starter finds the doubled orders. Add the other problems to it
        with `UNION ALL`.
      - >-
        A `FULL JOIN` on `order_id` leaves a NULL on the side that lacks the
        key. A key can have many rows on the other side, so add `DISTINCT`.
    mistakes:
      - name: tested only for duplicates
        message: >-
          A dedupe that throws away every row has no duplicates either. Lost
          orders would reach the warehouse with a green test.
        sql: |
          SELECT order_id, 'doubled' AS problem
          FROM deduped_orders
          GROUP BY order_id
          HAVING COUNT(*) > 1;
      - name: missed invented orders
        message: >-
          Rows left over from an earlier batch pass this test, and get
          merged again. Compare the keys in both directions.
        sql: |
          SELECT order_id, 'doubled' AS problem
          FROM deduped_orders
          GROUP BY order_id
          HAVING COUNT(*) > 1
          UNION ALL
          SELECT order_id, 'dropped'
          FROM (
            SELECT order_id FROM order_versions
            EXCEPT
            SELECT order_id FROM deduped_orders
          ) AS lost;
      - name: reported each dropped version
        message: >-
          An order with three versions is reported three times, so the alert
          overstates how many orders were lost.
        sql: |
          SELECT order_id, 'doubled' AS problem
          FROM deduped_orders
          GROUP BY order_id
          HAVING COUNT(*) > 1
          UNION ALL
          SELECT order_id, 'dropped'
          FROM order_versions
          WHERE order_id NOT IN (SELECT order_id FROM deduped_orders)
          UNION ALL
          SELECT order_id, 'invented'
          FROM (
            SELECT order_id FROM deduped_orders
            EXCEPT
            SELECT order_id FROM order_versions
          ) AS gained;
      - name: missed exact copies
        message: >-
          Two rows that are exactly alike still break the merge. Count rows,
          not different values.
        sql: |
          SELECT order_id, 'doubled' AS problem
          FROM deduped_orders
          GROUP BY order_id
          HAVING COUNT(DISTINCT status) > 1
          UNION ALL
          SELECT DISTINCT COALESCE(v.order_id, d.order_id),
                 CASE WHEN d.order_id IS NULL THEN 'dropped' ELSE 'invented' END
          FROM order_versions AS v
          FULL JOIN deduped_orders AS d ON d.order_id = v.order_id
          WHERE v.order_id IS NULL OR d.order_id IS NULL;
    also_right:
      - |
        WITH counts AS (
          SELECT order_id, SUM(src) AS src, SUM(dst) AS dst
          FROM (
            SELECT order_id, 1 AS src, 0 AS dst FROM order_versions
            UNION ALL
            SELECT order_id, 0, 1 FROM deduped_orders
          ) AS tagged
          GROUP BY order_id
        )
        SELECT order_id, problem
        FROM counts
        JOIN (VALUES ('doubled'), ('dropped'), ('invented')) AS p (problem)
          ON CASE problem WHEN 'doubled' THEN dst > 1
                          WHEN 'dropped' THEN dst = 0
                          ELSE src = 0 END;
      - |
        (SELECT order_id, 'dropped' AS problem FROM order_versions
         EXCEPT SELECT order_id, 'dropped' FROM deduped_orders)
        UNION
        (SELECT order_id, 'invented' FROM deduped_orders
         EXCEPT SELECT order_id, 'invented' FROM order_versions)
        UNION
        (SELECT order_id, 'doubled' FROM deduped_orders
         EXCEPT ALL SELECT DISTINCT order_id, 'doubled' FROM deduped_orders);
    debrief: |
      A dedupe makes two promises: no key twice, and every key once. Comparing
      counts tests neither, because one doubled order hides one dropped order.

      A test that returns the offending keys is easy to automate, since no
      rows means a pass. It also tells you where to start looking.

  - id: category-breadcrumbs
    title: Walk down a tree
    tables: [categories]
    task: |
      The category dimension was written for two levels, and Pans, on the
      third, is missing from it. Can you make it work for any depth?

      A *root* is a category whose `parent_id` is NULL. For each root and
      every category below one, return, in any order:

      - `category_id`
      - `path`: the names from the root down to it, joined by `' > '`, as in
        `Kitchen > Cookware`. A root's path is its name.
      - `depth`: 0 for a root, 1 for its children, and so on.

      Some categories lead to no root, because a parent is missing or the
      parents form a loop. Leave those out. Names need not be unique.
    key: category_id
    starter: |
      SELECT category_id, name AS path, 0 AS depth
      FROM categories
      WHERE parent_id IS NULL
      UNION ALL
      SELECT c.category_id, p.name || ' > ' || c.name, 1
      FROM categories AS p
      JOIN categories AS c ON c.parent_id = p.category_id
      WHERE p.parent_id IS NULL;
    solution: |
      WITH RECURSIVE tree AS (
        SELECT category_id, name AS path, 0 AS depth
        FROM categories
        WHERE parent_id IS NULL
        UNION ALL
        SELECT c.category_id, t.path || ' > ' || c.name, t.depth + 1
        FROM tree AS t
        JOIN categories AS c ON c.parent_id = t.category_id
      )
      SELECT category_id, path, depth
      FROM tree;
    expected: expected/category-breadcrumbs.csv
    cases:
      - name: a deep branch, a repeated name and a loop
        rows:
          categories: |
            category_id,name,parent_id
            1,Home,
            2,Kitchen,1
            3,Cookware,2
            4,Pans,3
            5,Woks,4
            6,Steel,5
            7,Large,6
            8,Lidded,7
            9,Pans,1
            10,Gifts,11
            11,Offers,10
            12,Pans,1
      - name: thirteen levels below category 0
        rows:
          categories: |
            category_id,name,parent_id
            0,Home,
            1,L1,0
            2,L2,1
            3,L3,2
            4,L4,3
            5,L5,4
            6,L6,5
            7,L7,6
            8,L8,7
            9,L9,8
            10,L10,9
            11,L11,10
            12,L12,11
            13,L13,12
    hints:
      - >-
        The first half of the starter is the right start. The second half
        should repeat until it finds no more children.
      - >-
        Put both halves in `WITH RECURSIVE tree AS (...)`, and have the
        second join `categories` to `tree`.
      - >-
        A child's path is its parent's path, then `' > '`, then its own
        name. Its depth is the parent's plus 1.
    mistakes:
      - name: stopped at two levels
        message: >-
          Anything deeper is missing from the dimension, and its sales
          vanish from every report that joins to it.
        sql: |
          SELECT category_id, name AS path, 0 AS depth
          FROM categories
          WHERE parent_id IS NULL
          UNION ALL
          SELECT c.category_id, p.name || ' > ' || c.name, 1
          FROM categories AS p
          JOIN categories AS c ON c.parent_id = p.category_id
          WHERE p.parent_id IS NULL;
      - name: started from every category
        message: >-
          Each category is treated as a root and also found from its
          ancestors. A join to this dimension multiplies sales.
        sql: |
          WITH RECURSIVE tree AS (
            SELECT category_id, name AS path, 0 AS depth
            FROM categories
            UNION ALL
            SELECT c.category_id, t.path || ' > ' || c.name, t.depth + 1
            FROM tree AS t
            JOIN categories AS c ON c.parent_id = t.category_id
            WHERE t.depth < 10
          )
          SELECT category_id, path, depth
          FROM tree;
      - name: built the path backwards
        message: >-
          The root comes last, so a filter on paths that begin with
          `Kitchen` finds nothing below it.
        sql: |
          WITH RECURSIVE tree AS (
            SELECT category_id, name AS path, 0 AS depth
            FROM categories
            WHERE parent_id IS NULL
            UNION ALL
            SELECT c.category_id, c.name || ' > ' || t.path, t.depth + 1
            FROM tree AS t
            JOIN categories AS c ON c.parent_id = t.category_id
          )
          SELECT category_id, path, depth
          FROM tree;
      - name: counted depth from 1
        message: >-
          Every level is off by one, so a report on depth 1 shows the roots
          in place of their children.
        sql: |
          WITH RECURSIVE tree AS (
            SELECT category_id, name AS path, 1 AS depth
            FROM categories
            WHERE parent_id IS NULL
            UNION ALL
            SELECT c.category_id, t.path || ' > ' || c.name, t.depth + 1
            FROM tree AS t
            JOIN categories AS c ON c.parent_id = t.category_id
          )
          SELECT category_id, path, depth
          FROM tree;
    also_right:
      - |
        WITH RECURSIVE up (category_id, next_id, path, depth) AS (
          SELECT category_id, parent_id, name, 0 FROM categories
          UNION ALL
          SELECT u.category_id, p.parent_id,
                 CONCAT(p.name, ' > ', u.path), u.depth + 1
          FROM up AS u, categories AS p
          WHERE p.category_id = u.next_id
            AND u.depth < (SELECT COUNT(*) FROM categories)
        )
        SELECT category_id, path, depth FROM up WHERE next_id IS NULL;
      - |
        WITH RECURSIVE tree AS (
          SELECT category_id, ARRAY[name] AS names
          FROM categories WHERE parent_id IS NULL
          UNION ALL
          SELECT c.category_id, ARRAY_APPEND(t.names, c.name)
          FROM categories AS c JOIN tree AS t ON t.category_id = c.parent_id
        )
        SELECT category_id, ARRAY_TO_STRING(names, ' > ') AS path,
               ARRAY_LENGTH(names, 1) - 1 AS depth
        FROM tree;
    debrief: |
      This walk needs no guard. Each category has one parent, so a walk down
      from a root can never enter a loop.

      The price is silence: four of the eight categories are missing, and
      nothing says so. The next lab goes looking for them.

  - id: category-cycle-guard
    title: Climb a tree that has a cycle
    tables: [categories]
    task: |
      Somebody made Gifts and Offers each other's parent, and the job that
      finds each category's root ran until we stopped it. The stopgap in the
      editor climbs just one step. Can you write a full climb that always
      ends?

      Start at each category and follow `parent_id`, one step at a time. Stop
      as soon as one of these holds:

      - You are at a root, whose `parent_id` is NULL.
      - The parent is not in the table.
      - You have taken 5 steps. In a loop, keep going round until then. A
        category may even be its own parent.

      Return one row per category, in any order:

      - `category_id`: where you started.
      - `reached_id`: the category where you stopped.
      - `steps`: how many you took, from 0 to 5.
      - `is_rooted`: true if you stopped at a root, even on the fifth step,
        and otherwise false.
    key: category_id
    requires: [recursive]
    starter: |
      SELECT c.category_id,
             COALESCE(p.category_id, c.category_id) AS reached_id,
             CASE WHEN p.category_id IS NULL THEN 0 ELSE 1 END AS steps,
             CASE WHEN p.category_id IS NULL THEN c.parent_id IS NULL
                  ELSE p.parent_id IS NULL
             END AS is_rooted
      FROM categories AS c
      LEFT JOIN categories AS p ON p.category_id = c.parent_id;
    solution: |
      WITH RECURSIVE climb AS (
        SELECT category_id, category_id AS reached_id, parent_id, 0 AS steps
        FROM categories
        UNION ALL
        SELECT c.category_id, p.category_id, p.parent_id, c.steps + 1
        FROM climb AS c
        JOIN categories AS p ON p.category_id = c.parent_id
        WHERE c.steps < 5
      ), measured AS (
        SELECT *, MAX(steps) OVER (PARTITION BY category_id) AS last_step
        FROM climb
      )
      SELECT category_id, reached_id, steps, parent_id IS NULL AS is_rooted
      FROM measured
      WHERE steps = last_step;
    expected: expected/category-cycle-guard.csv
    cases:
      - name: a category that is its own parent
        rows:
          categories: |
            category_id,name,parent_id
            1,Sale,1
            2,Clearance,1
            3,Garden,
      - name: a cycle of three with a tail
        rows:
          categories: |
            category_id,name,parent_id
            1,Gifts,2
            2,Offers,3
            3,Seasonal,1
            4,Candles,1
            5,Tealights,4
      - name: a cycle longer than the guard
        rows:
          categories: |
            category_id,name,parent_id
            1,Home,8
            2,Kitchen,1
            3,Cookware,2
            4,Pans,3
            5,Woks,4
            6,Steel,5
            7,Large,6
            8,Lidded,7
      - name: roots four to seven steps away
        rows:
          categories: |
            category_id,name,parent_id
            1,Home,
            2,Kitchen,1
            3,Cookware,2
            4,Pans,3
            5,Woks,4
            6,Steel,5
            7,Large,6
            8,Lidded,7
      - name: a missing parent further up
        rows:
          categories: |
            category_id,name,parent_id
            1,Lamps,99
            2,Desk lamps,1
            3,Bulbs,2
      - name: a missing parent after the fifth step
        rows:
          categories: |
            category_id,name,parent_id
            1,Lamps,99
            2,Desk lamps,1
            3,Bulbs,2
            4,LED,3
            5,Warm,4
            6,Dimmable,5
    hints:
      - >-
        Carry four things through the recursion: where you started, where
        you are, its parent, and the steps so far.
      - >-
        A join to the parent ends the climb at a root or a missing parent.
        Only `WHERE steps < 5` ends a loop, and it has to be inside the
        recursive half.
      - >-
        The CTE holds every step of every climb. Keep each category's row
        with the most steps, and test its `parent_id` for NULL.
    mistakes:
      - name: took a sixth step
        message: >-
          The guard tests the row that you step from, so `<= 5` allows a
          sixth step. A branch that is too deep passes as sound.
        sql: |
          WITH RECURSIVE climb AS (
            SELECT category_id, category_id AS reached_id, parent_id, 0 AS steps
            FROM categories
            UNION ALL
            SELECT c.category_id, p.category_id, p.parent_id, c.steps + 1
            FROM climb AS c
            JOIN categories AS p ON p.category_id = c.parent_id
            WHERE c.steps <= 5
          ), measured AS (
            SELECT *, MAX(steps) OVER (PARTITION BY category_id) AS last_step
            FROM climb
          )
          SELECT category_id, reached_id, steps, parent_id IS NULL AS is_rooted
          FROM measured
          WHERE steps = last_step;
      - name: left out the broken categories
        message: >-
          The categories in a loop or under a missing parent disappear, with
          their sales, and nobody is told that the tree needs repair.
        sql: |
          WITH RECURSIVE climb AS (
            SELECT category_id, category_id AS reached_id, parent_id, 0 AS steps
            FROM categories
            UNION ALL
            SELECT c.category_id, p.category_id, p.parent_id, c.steps + 1
            FROM climb AS c
            JOIN categories AS p ON p.category_id = c.parent_id
            WHERE c.steps < 5
          ), measured AS (
            SELECT *, MAX(steps) OVER (PARTITION BY category_id) AS last_step
            FROM climb
          )
          SELECT category_id, reached_id, steps, parent_id IS NULL AS is_rooted
          FROM measured
          WHERE parent_id IS NULL;
      - name: took any early stop for a root
        message: >-
          A climb also stops early at a missing parent, and can reach a real
          root on its last step. Judged by steps alone, Lamps would become a
          department.
        sql: |
          WITH RECURSIVE climb AS (
            SELECT category_id, category_id AS reached_id, parent_id, 0 AS steps
            FROM categories
            UNION ALL
            SELECT c.category_id, p.category_id, p.parent_id, c.steps + 1
            FROM climb AS c
            JOIN categories AS p ON p.category_id = c.parent_id
            WHERE c.steps < 5
          ), measured AS (
            SELECT *, MAX(steps) OVER (PARTITION BY category_id) AS last_step
            FROM climb
          )
          SELECT category_id, reached_id, steps, steps < 5 AS is_rooted
          FROM measured
          WHERE steps = last_step;
      - name: returned every step
        message: >-
          Each category comes out once for every step of its climb, so a
          join to this table multiplies its sales.
        sql: |
          WITH RECURSIVE climb AS (
            SELECT category_id, category_id AS reached_id, parent_id, 0 AS steps
            FROM categories
            UNION ALL
            SELECT c.category_id, p.category_id, p.parent_id, c.steps + 1
            FROM climb AS c
            JOIN categories AS p ON p.category_id = c.parent_id
            WHERE c.steps < 5
          ), measured AS (
            SELECT *, MAX(steps) OVER (PARTITION BY category_id) AS last_step
            FROM climb
          )
          SELECT category_id, reached_id, steps, parent_id IS NULL AS is_rooted
          FROM measured;
    also_right:
      - |
        WITH RECURSIVE climb (category_id, reached_id, steps) AS (
          SELECT category_id, category_id, 0 FROM categories
          UNION
          SELECT w.category_id, c.parent_id, w.steps + 1
          FROM climb AS w, categories AS c
          WHERE c.category_id = w.reached_id
            AND c.parent_id IN (SELECT category_id FROM categories)
            AND w.steps + 1 <= 5
        )
        SELECT w.*, r.parent_id IS NULL AS is_rooted
        FROM climb AS w
        JOIN categories AS r ON r.category_id = w.reached_id
        WHERE w.steps = (
          SELECT MAX(x.steps) FROM climb AS x
          WHERE x.category_id = w.category_id
        );
      - |
        WITH RECURSIVE rounds AS (
          SELECT category_id, category_id AS reached_id, parent_id,
                 0 AS steps, 0 AS turn
          FROM categories
          UNION ALL
          SELECT r.category_id, COALESCE(p.category_id, r.reached_id),
                 CASE WHEN p.category_id IS NULL THEN r.parent_id
                      ELSE p.parent_id END,
                 r.steps + CASE WHEN p.category_id IS NULL THEN 0 ELSE 1 END,
                 r.turn + 1
          FROM rounds AS r
          LEFT JOIN categories AS p ON p.category_id = r.parent_id
          WHERE r.turn < 5
        )
        SELECT category_id, reached_id, steps, parent_id IS NULL AS is_rooted
        FROM rounds
        WHERE turn = 5;
    debrief: |
      A foreign key would have stopped the missing parent, but not the loop.
      `UNION` in place of `UNION ALL` does not end it either, since the step
      count makes every row new.

      A guard turns an endless query into rows that you can report. It cannot
      tell a loop from a very deep branch. For that, carry the ids visited so
      far in an array, or use PostgreSQL's `CYCLE` clause.

  - id: stock-islands
    title: Gaps and islands
    tables: [stock_checks]
    task: |
      Purchasing wants the daily stock checks rolled up into periods. Our
      query has product 1 in stock from the 19th to the 23rd, though it was
      sold out for two of those days. Can you fix it?

      A period is an unbroken run of calendar days on which one product has
      the same `in_stock`.

      - A change of `in_stock` starts a new period.
      - A day with no check ends the period, even if the next check finds the
        same value. We do not know what happened in between.
      - A period may last a single day.

      Return one row per period, in any order: `product_id`, `in_stock`,
      `first_day` and `last_day`. Both days belong to the period.
    key: [product_id, first_day]
    starter: |
      SELECT product_id, in_stock,
             MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
      FROM stock_checks
      GROUP BY product_id, in_stock;
    solution: |
      WITH marked AS (
        SELECT *,
               CASE WHEN LAG(in_stock) OVER w = in_stock
                     AND LAG(checked_on) OVER w = checked_on - 1
                    THEN 0 ELSE 1
               END AS is_break
        FROM stock_checks
        WINDOW w AS (PARTITION BY product_id ORDER BY checked_on)
      ), numbered AS (
        SELECT *,
               SUM(is_break) OVER (
                 PARTITION BY product_id ORDER BY checked_on
               ) AS island
        FROM marked
      )
      SELECT product_id, in_stock,
             MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
      FROM numbered
      GROUP BY product_id, in_stock, island;
    expected: expected/stock-islands.csv
    cases:
      - name: two products across the end of a month
        rows:
          stock_checks: |
            product_id,checked_on,in_stock
            1,2026-01-29,true
            1,2026-01-30,true
            1,2026-01-31,true
            1,2026-02-01,true
            1,2026-02-03,true
            2,2026-01-29,true
            2,2026-01-30,false
            2,2026-01-31,true
            2,2026-02-01,true
            3,2026-02-02,true
            3,2026-02-03,true
      - name: a period across the new year
        rows:
          stock_checks: |
            product_id,checked_on,in_stock
            1,2025-12-31,true
            1,2026-01-01,true
    hints:
      - >-
        Use `LAG` to compare each check with the product's previous one.
        When does a row continue a period?
      - >-
        Mark a row 0 if the previous check was yesterday and found the same
        value. Mark every other row 1.
      - >-
        In a second CTE, take the running sum of the marks for each product.
        Then group by the product, `in_stock` and that sum.
    mistakes:
      - name: grouped by value alone
        message: >-
          Separate spells merge into one that spans the days between them.
          The product is then both in and out of stock on those days.
        sql: |
          SELECT product_id, in_stock,
                 MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
          FROM stock_checks
          GROUP BY product_id, in_stock;
      - name: bridged the missing days
        message: >-
          Days that nobody checked are reported as known. A supplier could
          be blamed for a shortage that was never seen.
        sql: |
          WITH marked AS (
            SELECT *,
                   CASE WHEN LAG(in_stock) OVER w = in_stock
                        THEN 0 ELSE 1
                   END AS is_break
            FROM stock_checks
            WINDOW w AS (PARTITION BY product_id ORDER BY checked_on)
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY product_id ORDER BY checked_on
                   ) AS island
            FROM marked
          )
          SELECT product_id, in_stock,
                 MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
          FROM numbered
          GROUP BY product_id, in_stock, island;
      - name: broke only at missing days
        message: >-
          A product that sells out and comes back gets periods that overlap,
          so a join on date finds two rows.
        sql: |
          WITH marked AS (
            SELECT *,
                   CASE WHEN LAG(checked_on) OVER w = checked_on - 1
                        THEN 0 ELSE 1
                   END AS is_break
            FROM stock_checks
            WINDOW w AS (PARTITION BY product_id ORDER BY checked_on)
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY product_id ORDER BY checked_on
                   ) AS island
            FROM marked
          )
          SELECT product_id, in_stock,
                 MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
          FROM numbered
          GROUP BY product_id, in_stock, island;
      - name: summed the breaks of all products
        message: >-
          One product's break splits another product's period, so long
          shortages look like several short ones.
        sql: |
          WITH marked AS (
            SELECT *,
                   CASE WHEN LAG(in_stock) OVER w = in_stock
                         AND LAG(checked_on) OVER w = checked_on - 1
                        THEN 0 ELSE 1
                   END AS is_break
            FROM stock_checks
            WINDOW w AS (PARTITION BY product_id ORDER BY checked_on)
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     ORDER BY checked_on
                   ) AS island
            FROM marked
          )
          SELECT product_id, in_stock,
                 MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
          FROM numbered
          GROUP BY product_id, in_stock, island;
    also_right:
      - |
        SELECT product_id, in_stock,
               MIN(checked_on) AS first_day, MAX(checked_on) AS last_day
        FROM (
          SELECT *,
                 checked_on - CAST(ROW_NUMBER() OVER (
                   PARTITION BY product_id, in_stock ORDER BY checked_on
                 ) AS INTEGER) AS anchor
          FROM stock_checks
        ) AS shifted
        GROUP BY product_id, in_stock, anchor;
      - |
        WITH edges AS (
          SELECT s.*, b.checked_on IS NULL AS opens,
                 a.checked_on IS NULL AS closes
          FROM stock_checks AS s
          LEFT JOIN stock_checks AS b
            ON b.product_id = s.product_id AND b.in_stock = s.in_stock
           AND b.checked_on = s.checked_on - 1
          LEFT JOIN stock_checks AS a
            ON a.product_id = s.product_id AND a.in_stock = s.in_stock
           AND a.checked_on = s.checked_on + 1
        )
        SELECT f.product_id, f.in_stock,
               f.checked_on AS first_day, MIN(l.checked_on) AS last_day
        FROM edges AS f
        JOIN edges AS l
          ON l.product_id = f.product_id AND l.checked_on >= f.checked_on
        WHERE f.opens AND l.closes
        GROUP BY 1, 2, 3;
    debrief: |
      Mark the breaks, sum them, and group by the sum. Only the test for a
      break changes from one problem to the next.

      Write that test as "this row continues the last one", with the break
      under `ELSE`. The first row, whose `LAG` is NULL, then needs no rule of
      its own.

  - id: thirty-minute-sessions
    title: Sessions with a 30-minute gap
    tables: [page_views]
    task: |
      Marketing counts one session per visitor per day. That splits a visit at
      midnight, and joins a morning visit to an evening one. Can you build
      real sessions from `page_views`?

      - Take each visitor's views in time order. `view_id` says nothing about
        time.
      - A view starts a session when it is the visitor's first, or comes
        **more than** 30 minutes after the previous one. Exactly 30 minutes
        continues the session; one second more does not.
      - A session can be any length, and can cross midnight.
      - Views can share a time. Each of them counts.

      Return one row per session, in any order: `visitor_id`, `started_at` and
      `ended_at` (the times of its first and last views), and `views` (how
      many it has).
    key: [visitor_id, started_at]
    starter: |
      SELECT visitor_id, MIN(viewed_at) AS started_at,
             MAX(viewed_at) AS ended_at, COUNT(*) AS views
      FROM page_views
      GROUP BY visitor_id, CAST(viewed_at AS DATE);
    solution: |
      WITH marked AS (
        SELECT visitor_id, viewed_at,
               CASE WHEN viewed_at - LAG(viewed_at) OVER (
                      PARTITION BY visitor_id ORDER BY viewed_at
                    ) <= INTERVAL '30 minutes'
                    THEN 0 ELSE 1
               END AS is_break
        FROM page_views
      ), numbered AS (
        SELECT *,
               SUM(is_break) OVER (
                 PARTITION BY visitor_id ORDER BY viewed_at
               ) AS session_no
        FROM marked
      )
      SELECT visitor_id, MIN(viewed_at) AS started_at,
             MAX(viewed_at) AS ended_at, COUNT(*) AS views
      FROM numbered
      GROUP BY visitor_id, session_no;
    expected: expected/thirty-minute-sessions.csv
    cases:
      - name: gaps on and beside the limit
        rows:
          page_views: |
            view_id,visitor_id,viewed_at
            1,1,2026-01-26 09:00:00
            2,1,2026-01-26 09:30:00
            3,1,2026-01-26 10:00:01
            4,1,2026-01-26 10:00:01
            5,1,2026-01-26 10:29:30
            6,2,2026-01-26 09:45:00
            7,2,2026-01-26 09:20:00
            8,2,2026-01-27 09:50:00
            9,2,2026-01-27 10:55:00
            10,3,2026-01-26 09:05:00
    hints:
      - >-
        Sessions are islands. Only the test for a break is new.
      - >-
        Subtract `LAG(viewed_at)` from `viewed_at` for each visitor, and
        compare the gap with `INTERVAL '30 minutes'`.
      - >-
        Mark the breaks with 1, take their running sum for each visitor, and
        group by the visitor and that sum.
    mistakes:
      - name: made one session per day
        message: >-
          The calendar decides where sessions end, so their lengths and
          their number say little about how people use the shop.
        sql: |
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(*) AS views
          FROM page_views
          GROUP BY visitor_id, CAST(viewed_at AS DATE);
      - name: split at exactly 30 minutes
        message: >-
          A gap of exactly 30 minutes continues the session. Splitting there
          inflates the session count and lowers the conversion rate.
        sql: |
          WITH marked AS (
            SELECT visitor_id, viewed_at,
                   CASE WHEN viewed_at - LAG(viewed_at) OVER (
                          PARTITION BY visitor_id ORDER BY viewed_at
                        ) < INTERVAL '30 minutes'
                        THEN 0 ELSE 1
                   END AS is_break
            FROM page_views
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at
                   ) AS session_no
            FROM marked
          )
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(*) AS views
          FROM numbered
          GROUP BY visitor_id, session_no;
      - name: measured the gap across visitors
        message: >-
          Somebody else's view keeps a session alive. On a busy day no
          session would ever end.
        sql: |
          WITH marked AS (
            SELECT visitor_id, viewed_at,
                   CASE WHEN viewed_at - LAG(viewed_at) OVER (
                          ORDER BY viewed_at
                        ) <= INTERVAL '30 minutes'
                        THEN 0 ELSE 1
                   END AS is_break
            FROM page_views
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at
                   ) AS session_no
            FROM marked
          )
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(*) AS views
          FROM numbered
          GROUP BY visitor_id, session_no;
      - name: counted tied views once
        message: >-
          Two pages opened in the same second are two views. The sessions
          would no longer add up to the rows in `page_views`.
        sql: |
          WITH marked AS (
            SELECT visitor_id, viewed_at,
                   CASE WHEN viewed_at - LAG(viewed_at) OVER (
                          PARTITION BY visitor_id ORDER BY viewed_at
                        ) <= INTERVAL '30 minutes'
                        THEN 0 ELSE 1
                   END AS is_break
            FROM page_views
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at
                   ) AS session_no
            FROM marked
          )
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(DISTINCT viewed_at) AS views
          FROM numbered
          GROUP BY visitor_id, session_no;
    also_right:
      - |
        WITH starts AS (
          SELECT DISTINCT visitor_id, viewed_at
          FROM page_views AS v
          WHERE NOT EXISTS (
            SELECT 1 FROM page_views AS e
            WHERE e.visitor_id = v.visitor_id
              AND e.viewed_at < v.viewed_at
              AND e.viewed_at >= v.viewed_at - INTERVAL '30 minutes'
          )
        ), assigned AS (
          SELECT v.visitor_id, v.viewed_at, MAX(s.viewed_at) AS started_at
          FROM page_views AS v
          JOIN starts AS s
            ON s.visitor_id = v.visitor_id AND s.viewed_at <= v.viewed_at
          GROUP BY v.view_id, v.visitor_id, v.viewed_at
        )
        SELECT visitor_id, started_at,
               MAX(viewed_at) AS ended_at, COUNT(*) AS views
        FROM assigned
        GROUP BY visitor_id, started_at;
      - |
        SELECT visitor_id, started_at,
               MAX(viewed_at) AS ended_at, COUNT(*) AS views
        FROM (
          SELECT visitor_id, viewed_at,
                 MAX(viewed_at) FILTER (WHERE gap IS NULL OR gap > 1800) OVER (
                   PARTITION BY visitor_id ORDER BY viewed_at, view_id
                 ) AS started_at
          FROM (
            SELECT *,
                   EXTRACT(EPOCH FROM viewed_at - LAG(viewed_at) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at, view_id
                   )) AS gap
            FROM page_views
          ) AS gaps
        ) AS carried
        GROUP BY visitor_id, started_at;
    debrief: |
      The gap is measured from the previous view, not from the start, so a
      session has no longest length. That matters once you load in batches.

      Mind the ties. The default `RANGE` frame gives tied views the same
      session number. With `ROWS`, both windows need the same tie-breaker.

  - id: sessions-at-batch-edge
    title: Sessions at a batch boundary
    tables: [page_views, run_params]
    task: |
      We now build sessions one batch at a time, and the count has gone up.
      Visitor 1 was browsing at midnight and got a second session at 00:10.
      Can you make the batch agree with a full rebuild?

      The one row of `run_params` gives the batch. It runs from midnight on
      `batch_start` up to, but not including, midnight on `batch_end`, and may
      cover several days.

      - Sessions are as before: a visitor's view starts one unless it comes 30
        minutes or less after their previous view. Views that share a time
        each count.
      - Return only the sessions that **start** in the batch. One that began
        earlier belongs to an earlier batch.
      - Return each session whole, with any views at or after `batch_end`.

      Return `visitor_id`, `started_at`, `ended_at` and `views`, in any order.

      The table is large, so try to read no further back than you need. Only
      the rows that you return are graded.
    key: [visitor_id, started_at]
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE page_views (
          view_id    INTEGER PRIMARY KEY,
          visitor_id INTEGER NOT NULL,
          viewed_at  TIMESTAMP NOT NULL
        );
        CREATE TABLE run_params (
          id          INTEGER PRIMARY KEY CHECK (id = 1),
          batch_start DATE NOT NULL,
          batch_end   DATE NOT NULL,
          CHECK (batch_start < batch_end)
        );
      rows:
        page_views: |
          view_id,visitor_id,viewed_at
          1,1,2026-01-25 23:40:00
          2,1,2026-01-25 23:55:00
          3,1,2026-01-26 00:10:00
          4,1,2026-01-26 09:00:00
          5,2,2026-01-26 09:10:00
          6,1,2026-01-26 09:30:00
          7,1,2026-01-26 10:01:00
          8,2,2026-01-26 23:50:00
          9,2,2026-01-27 00:05:00
          10,1,2026-01-27 01:00:00
        run_params: |
          id,batch_start,batch_end
          1,2026-01-26,2026-01-27
      assume:
        # Every run has its parameters.
        - SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM run_params)
      repair: |
        INSERT INTO run_params
        SELECT 1, DATE '2026-01-26', DATE '2026-01-27'
        WHERE NOT EXISTS (SELECT 1 FROM run_params);
    starter: |
      WITH marked AS (
        SELECT visitor_id, viewed_at,
               CASE WHEN viewed_at - LAG(viewed_at) OVER (
                      PARTITION BY visitor_id ORDER BY viewed_at
                    ) <= INTERVAL '30 minutes'
                    THEN 0 ELSE 1
               END AS is_break
        FROM page_views, run_params
        WHERE viewed_at >= batch_start AND viewed_at < batch_end
      ), numbered AS (
        SELECT *,
               SUM(is_break) OVER (
                 PARTITION BY visitor_id ORDER BY viewed_at
               ) AS session_no
        FROM marked
      )
      SELECT visitor_id, MIN(viewed_at) AS started_at,
             MAX(viewed_at) AS ended_at, COUNT(*) AS views
      FROM numbered
      GROUP BY visitor_id, session_no;
    solution: |
      WITH marked AS (
        SELECT visitor_id, viewed_at,
               CASE WHEN viewed_at - LAG(viewed_at) OVER (
                      PARTITION BY visitor_id ORDER BY viewed_at
                    ) <= INTERVAL '30 minutes'
                    THEN 0 ELSE 1
               END AS is_break
        FROM page_views, run_params
        WHERE viewed_at >= batch_start - INTERVAL '30 minutes'
      ), numbered AS (
        SELECT *,
               SUM(is_break) OVER (
                 PARTITION BY visitor_id ORDER BY viewed_at
               ) AS session_no
        FROM marked
      )
      SELECT visitor_id, MIN(viewed_at) AS started_at,
             MAX(viewed_at) AS ended_at, COUNT(*) AS views
      FROM numbered
      GROUP BY visitor_id, session_no
      HAVING MIN(viewed_at) >= (SELECT batch_start FROM run_params)
         AND MIN(viewed_at) < (SELECT batch_end FROM run_params);
    expected: expected/sessions-at-batch-edge.csv
    cases:
      - name: views on both edges of a two-day batch
        rows:
          run_params: |
            id,batch_start,batch_end
            1,2026-01-20,2026-01-22
          page_views: |
            view_id,visitor_id,viewed_at
            1,1,2026-01-19 23:30:00
            2,1,2026-01-20 00:00:00
            3,2,2026-01-19 23:29:59
            4,2,2026-01-20 00:00:00
            5,3,2026-01-22 00:00:00
            6,4,2026-01-21 23:59:59
            7,4,2026-01-22 00:25:00
            8,4,2026-01-22 00:50:00
            9,4,2026-01-22 01:15:00
            10,5,2026-01-19 23:10:00
            11,5,2026-01-19 23:35:00
            12,5,2026-01-20 00:01:00
            13,5,2026-01-20 00:20:00
            14,6,2026-01-20 23:50:00
            15,6,2026-01-21 00:10:00
      - name: gaps on and beside the limit
        rows:
          run_params: |
            id,batch_start,batch_end
            1,2026-01-26,2026-01-28
          page_views: |
            view_id,visitor_id,viewed_at
            1,1,2026-01-26 09:00:00
            2,1,2026-01-26 09:30:00
            3,1,2026-01-26 10:00:01
            4,1,2026-01-26 10:00:01
            5,1,2026-01-26 10:29:30
            6,2,2026-01-26 09:45:00
            7,2,2026-01-26 09:20:00
            8,2,2026-01-27 09:50:00
            9,2,2026-01-27 10:55:00
            10,3,2026-01-26 09:05:00
      - name: a session that outlasts the batch by over a day
        rows:
          run_params: |
            id,batch_start,batch_end
            1,2026-01-20,2026-01-21
          page_views: |
            view_id,visitor_id,viewed_at
            1,1,2026-01-20 23:45:00
            2,1,2026-01-21 00:15:00
            3,1,2026-01-21 00:45:00
            4,1,2026-01-21 01:15:00
            5,1,2026-01-21 01:45:00
            6,1,2026-01-21 02:15:00
            7,1,2026-01-21 02:45:00
            8,1,2026-01-21 03:15:00
            9,1,2026-01-21 03:45:00
            10,1,2026-01-21 04:15:00
            11,1,2026-01-21 04:45:00
            12,1,2026-01-21 05:15:00
            13,1,2026-01-21 05:45:00
            14,1,2026-01-21 06:15:00
            15,1,2026-01-21 06:45:00
            16,1,2026-01-21 07:15:00
            17,1,2026-01-21 07:45:00
            18,1,2026-01-21 08:15:00
            19,1,2026-01-21 08:45:00
            20,1,2026-01-21 09:15:00
            21,1,2026-01-21 09:45:00
            22,1,2026-01-21 10:15:00
            23,1,2026-01-21 10:45:00
            24,1,2026-01-21 11:15:00
            25,1,2026-01-21 11:45:00
            26,1,2026-01-21 12:15:00
            27,1,2026-01-21 12:45:00
            28,1,2026-01-21 13:15:00
            29,1,2026-01-21 13:45:00
            30,1,2026-01-21 14:15:00
            31,1,2026-01-21 14:45:00
            32,1,2026-01-21 15:15:00
            33,1,2026-01-21 15:45:00
            34,1,2026-01-21 16:15:00
            35,1,2026-01-21 16:45:00
            36,1,2026-01-21 17:15:00
            37,1,2026-01-21 17:45:00
            38,1,2026-01-21 18:15:00
            39,1,2026-01-21 18:45:00
            40,1,2026-01-21 19:15:00
            41,1,2026-01-21 19:45:00
            42,1,2026-01-21 20:15:00
            43,1,2026-01-21 20:45:00
            44,1,2026-01-21 21:15:00
            45,1,2026-01-21 21:45:00
            46,1,2026-01-21 22:15:00
            47,1,2026-01-21 22:45:00
            48,1,2026-01-21 23:15:00
            49,1,2026-01-21 23:45:00
            50,1,2026-01-22 00:15:00
    hints:
      - >-
        The `WHERE` hides the 23:55 view from `LAG`. How far back could a
        view be and still continue into the batch?
      - >-
        Read from 30 minutes before `batch_start`, that instant included,
        and do not stop at `batch_end`.
      - >-
        Choose the sessions after you have built them: `HAVING
        MIN(viewed_at)` at or after `batch_start` and before `batch_end`.
    mistakes:
      - name: read no overlap
        message: >-
          The first view after midnight cannot see the one before it. Each
          visit that crosses into the batch is counted again as a new
          session.
        sql: |
          WITH marked AS (
            SELECT visitor_id, viewed_at,
                   CASE WHEN viewed_at - LAG(viewed_at) OVER (
                          PARTITION BY visitor_id ORDER BY viewed_at
                        ) <= INTERVAL '30 minutes'
                        THEN 0 ELSE 1
                   END AS is_break
            FROM page_views, run_params
            WHERE viewed_at >= batch_start
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at
                   ) AS session_no
            FROM marked
          )
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(*) AS views
          FROM numbered
          GROUP BY visitor_id, session_no
          HAVING MIN(viewed_at) >= (SELECT batch_start FROM run_params)
             AND MIN(viewed_at) < (SELECT batch_end FROM run_params);
      - name: emitted the overlap
        message: >-
          Sessions that began in the previous batch are loaded a second
          time, some with a false start. The overlap is for reading only.
        sql: |
          WITH marked AS (
            SELECT visitor_id, viewed_at,
                   CASE WHEN viewed_at - LAG(viewed_at) OVER (
                          PARTITION BY visitor_id ORDER BY viewed_at
                        ) <= INTERVAL '30 minutes'
                        THEN 0 ELSE 1
                   END AS is_break
            FROM page_views, run_params
            WHERE viewed_at >= batch_start - INTERVAL '30 minutes'
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at
                   ) AS session_no
            FROM marked
          )
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(*) AS views
          FROM numbered
          GROUP BY visitor_id, session_no
          HAVING MIN(viewed_at) < (SELECT batch_end FROM run_params);
      - name: cut sessions at the batch end
        message: >-
          The next batch leaves these sessions alone, because they started
          in this one. Their later views are never counted by anyone.
        sql: |
          WITH marked AS (
            SELECT visitor_id, viewed_at,
                   CASE WHEN viewed_at - LAG(viewed_at) OVER (
                          PARTITION BY visitor_id ORDER BY viewed_at
                        ) <= INTERVAL '30 minutes'
                        THEN 0 ELSE 1
                   END AS is_break
            FROM page_views, run_params
            WHERE viewed_at >= batch_start - INTERVAL '30 minutes'
              AND viewed_at < batch_end
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at
                   ) AS session_no
            FROM marked
          )
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(*) AS views
          FROM numbered
          GROUP BY visitor_id, session_no
          HAVING MIN(viewed_at) >= (SELECT batch_start FROM run_params)
             AND MIN(viewed_at) < (SELECT batch_end FROM run_params);
      - name: included the end of the batch
        message: >-
          A session that starts exactly at midnight belongs to two batches
          and is loaded twice.
        sql: |
          WITH marked AS (
            SELECT visitor_id, viewed_at,
                   CASE WHEN viewed_at - LAG(viewed_at) OVER (
                          PARTITION BY visitor_id ORDER BY viewed_at
                        ) <= INTERVAL '30 minutes'
                        THEN 0 ELSE 1
                   END AS is_break
            FROM page_views, run_params
            WHERE viewed_at >= batch_start - INTERVAL '30 minutes'
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at
                   ) AS session_no
            FROM marked
          )
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(*) AS views
          FROM numbered
          GROUP BY visitor_id, session_no
          HAVING MIN(viewed_at) >= (SELECT batch_start FROM run_params)
             AND MIN(viewed_at) <= (SELECT batch_end FROM run_params);
      - name: read an overlap just too short
        message: >-
          A view exactly 30 minutes before midnight still continues into one
          at midnight. Without it, that visit is counted twice.
        sql: |
          WITH marked AS (
            SELECT visitor_id, viewed_at,
                   CASE WHEN viewed_at - LAG(viewed_at) OVER (
                          PARTITION BY visitor_id ORDER BY viewed_at
                        ) <= INTERVAL '30 minutes'
                        THEN 0 ELSE 1
                   END AS is_break
            FROM page_views, run_params
            WHERE viewed_at > batch_start - INTERVAL '30 minutes'
          ), numbered AS (
            SELECT *,
                   SUM(is_break) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at
                   ) AS session_no
            FROM marked
          )
          SELECT visitor_id, MIN(viewed_at) AS started_at,
                 MAX(viewed_at) AS ended_at, COUNT(*) AS views
          FROM numbered
          GROUP BY visitor_id, session_no
          HAVING MIN(viewed_at) >= (SELECT batch_start FROM run_params)
             AND MIN(viewed_at) < (SELECT batch_end FROM run_params);
    also_right:
      - |
        WITH starts AS (
          SELECT DISTINCT visitor_id, viewed_at
          FROM page_views AS v
          WHERE NOT EXISTS (
            SELECT 1 FROM page_views AS e
            WHERE e.visitor_id = v.visitor_id
              AND e.viewed_at < v.viewed_at
              AND e.viewed_at >= v.viewed_at - INTERVAL '30 minutes'
          )
        ), assigned AS (
          SELECT v.visitor_id, v.viewed_at, MAX(s.viewed_at) AS started_at
          FROM page_views AS v
          JOIN starts AS s
            ON s.visitor_id = v.visitor_id AND s.viewed_at <= v.viewed_at
          GROUP BY v.view_id, v.visitor_id, v.viewed_at
        )
        SELECT visitor_id, started_at,
               MAX(viewed_at) AS ended_at, COUNT(*) AS views
        FROM assigned
        JOIN run_params ON started_at >= batch_start AND started_at < batch_end
        GROUP BY visitor_id, started_at;
      - |
        SELECT visitor_id, started_at,
               MAX(viewed_at) AS ended_at, COUNT(*) AS views
        FROM (
          SELECT visitor_id, viewed_at,
                 MAX(viewed_at) FILTER (WHERE gap IS NULL OR gap > 1800) OVER (
                   PARTITION BY visitor_id ORDER BY viewed_at, view_id
                 ) AS started_at
          FROM (
            SELECT *,
                   EXTRACT(EPOCH FROM viewed_at - LAG(viewed_at) OVER (
                     PARTITION BY visitor_id ORDER BY viewed_at, view_id
                   )) AS gap
            FROM page_views
          ) AS gaps
        ) AS carried
        CROSS JOIN run_params AS p
        WHERE CAST(started_at AS DATE) BETWEEN p.batch_start AND p.batch_end - 1
        GROUP BY visitor_id, started_at;
    debrief: |
      Read wide, emit narrow. Whether a view starts a session depends on the
      30 minutes before it and nothing else, so an overlap of 30 minutes is
      enough. Each session has one start, so exactly one batch owns it.

      The far end has no such bound. A session may still be open when the job
      runs, so upsert on visitor and start, and run recent batches again.

  - id: first-order-ever
    title: A first order ever
    tables: [orders, run_params]
    task: |
      Customer 1 has been sent a second welcome voucher. We copied the overlap
      from the sessions job and even made it a week long, but order 106 still
      counts as a first order. Can you get this right for good?

      The one row of `run_params` gives the batch: the orders dated from
      `batch_start` up to, but not including, `batch_end`.

      Return each order in the batch, in any order, except guest orders, whose
      `customer_id` is NULL:

      - `order_id` and `customer_id`
      - `is_first`: true if it is that customer's first order ever, otherwise
        false.

      The first order has the earliest `order_date`, however long ago. Among
      orders of that date, it has the lowest `order_id`. Ids do not follow
      dates otherwise.
    key: order_id
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE orders (
          order_id    INTEGER PRIMARY KEY,
          customer_id INTEGER,  -- NULL for a guest
          order_date  DATE NOT NULL,
          amount      DECIMAL(10, 2) NOT NULL CHECK (amount >= 0)
        );
        CREATE TABLE run_params (
          id          INTEGER PRIMARY KEY CHECK (id = 1),
          batch_start DATE NOT NULL,
          batch_end   DATE NOT NULL,
          CHECK (batch_start < batch_end)
        );
      rows:
        orders: |
          order_id,customer_id,order_date,amount
          101,1,2026-01-05,40.00
          102,2,2026-01-19,25.00
          103,2,2026-01-20,10.00
          104,2,2026-01-20,30.00
          105,,2026-01-23,15.00
          106,1,2026-01-26,20.00
          107,3,2026-01-26,50.00
          108,3,2026-01-26,5.00
          109,,2026-01-26,35.00
          110,2,2026-01-27,10.00
        run_params: |
          id,batch_start,batch_end
          1,2026-01-26,2026-01-27
      assume:
        # Every run has its parameters.
        - SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM run_params)
      repair: |
        INSERT INTO run_params
        SELECT 1, DATE '2026-01-26', DATE '2026-01-27'
        WHERE NOT EXISTS (SELECT 1 FROM run_params);
    starter: |
      WITH ranked AS (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY customer_id ORDER BY order_date, order_id
               ) AS nth
        FROM orders, run_params
        WHERE customer_id IS NOT NULL
          AND order_date >= batch_start - 7
      )
      SELECT order_id, customer_id, nth = 1 AS is_first
      FROM ranked
      WHERE order_date >= batch_start AND order_date < batch_end;
    solution: |
      WITH ranked AS (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY customer_id ORDER BY order_date, order_id
               ) AS nth
        FROM orders
        WHERE customer_id IS NOT NULL
      )
      SELECT order_id, customer_id, nth = 1 AS is_first
      FROM ranked, run_params
      WHERE order_date >= batch_start AND order_date < batch_end;
    expected: expected/first-order-ever.csv
    cases:
      - name: a customer back after years
        rows:
          run_params: |
            id,batch_start,batch_end
            1,2026-01-20,2026-01-22
          orders: |
            order_id,customer_id,order_date,amount
            1,1,2019-03-02,10.00
            2,1,2026-01-20,10.00
            3,2,2026-01-21,5.00
            4,2,2026-01-20,8.00
            5,3,2026-01-22,5.00
            6,4,2026-01-19,5.00
            8,5,2026-01-21,5.00
            7,5,2026-01-21,9.00
    hints:
      - >-
        How long can a customer stay away between two orders? Is any overlap
        that long?
      - >-
        Number each customer's orders over the whole table, and apply the
        batch's dates only afterwards.
    mistakes:
      - name: looked back a week
        message: >-
          A customer who stays away for longer than the overlap is welcomed
          as new. The count of new customers then depends on how the batches
          were cut.
        sql: |
          WITH ranked AS (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id ORDER BY order_date, order_id
                   ) AS nth
            FROM orders, run_params
            WHERE customer_id IS NOT NULL
              AND order_date >= batch_start - 7
          )
          SELECT order_id, customer_id, nth = 1 AS is_first
          FROM ranked
          WHERE order_date >= batch_start AND order_date < batch_end;
      - name: looked back a year
        message: >-
          A longer overlap makes the error rarer and harder to find.
          Somebody always comes back after more than that.
        sql: |
          WITH ranked AS (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id ORDER BY order_date, order_id
                   ) AS nth
            FROM orders, run_params
            WHERE customer_id IS NOT NULL
              AND order_date >= batch_start - 366
          )
          SELECT order_id, customer_id, nth = 1 AS is_first
          FROM ranked
          WHERE order_date >= batch_start AND order_date < batch_end;
      - name: flagged every order of the first day
        message: >-
          Two orders on the first day both count as first, so the customer
          gets two vouchers. Let `order_id` settle the tie.
        sql: |
          WITH ranked AS (
            SELECT *,
                   RANK() OVER (
                     PARTITION BY customer_id ORDER BY order_date
                   ) AS nth
            FROM orders
            WHERE customer_id IS NOT NULL
          )
          SELECT order_id, customer_id, nth = 1 AS is_first
          FROM ranked, run_params
          WHERE order_date >= batch_start AND order_date < batch_end;
      - name: treated guests as a customer
        message: >-
          All guests share one partition, and one of them is welcomed as a
          new customer who does not exist.
        sql: |
          WITH ranked AS (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id ORDER BY order_date, order_id
                   ) AS nth
            FROM orders
          )
          SELECT order_id, customer_id, nth = 1 AS is_first
          FROM ranked, run_params
          WHERE order_date >= batch_start AND order_date < batch_end;
    also_right:
      - |
        SELECT o.order_id, o.customer_id,
               NOT EXISTS (
                 SELECT 1 FROM orders AS e
                 WHERE e.customer_id = o.customer_id
                   AND (e.order_date, e.order_id) < (o.order_date, o.order_id)
               ) AS is_first
        FROM orders AS o
        JOIN run_params AS p
          ON o.order_date >= p.batch_start AND o.order_date < p.batch_end
        WHERE o.customer_id IS NOT NULL;
      - |
        SELECT o.order_id, o.customer_id, o.order_id = f.order_id AS is_first
        FROM orders AS o
        JOIN (
          SELECT DISTINCT ON (customer_id) customer_id, order_id
          FROM orders
          ORDER BY customer_id, order_date, order_id
        ) AS f ON f.customer_id = o.customer_id
        WHERE o.order_date >= (SELECT batch_start FROM run_params)
          AND o.order_date < (SELECT batch_end FROM run_params);
    debrief: |
      Before you make a query incremental, ask how far back one row's value
      can depend. For a session's start it is 30 minutes. For "first ever",
      a lifetime total or an order's number there is no limit, so no overlap
      is enough.

      Either read the whole history of the batch's customers, or keep what you
      need of it in a table. The next lab keeps that table.

  - id: remember-first-orders
    title: Remember the first order
    tables: [order_batch, first_orders]
    task: |
      Reading all of `orders` each night is too slow, so we keep each
      customer's first order in `first_orders`. But order 111, a phone order
      from the 12th, was entered late, and the load ignores it. Can you fix
      the load?

      Afterwards each customer's row must hold the earliest of their stored
      order and their orders in `order_batch`.

      - Earliest means the lowest `order_date`, then the lowest `order_id`.
        Store the id and the date of that one order.
      - Add customers who are not stored yet. Keep those who are not in the
        batch.
      - Skip guest orders, whose `customer_id` is NULL.
      - The batch may repeat a stored order. Running the load twice must
        change nothing more.
    kind: load
    writes:
      first_orders: {key: customer_id}
    starter: |
      INSERT INTO first_orders (customer_id, order_id, order_date)
      SELECT customer_id, order_id, order_date
      FROM (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY customer_id ORDER BY order_date, order_id
               ) AS rn
        FROM order_batch
        WHERE customer_id IS NOT NULL
      ) AS ranked
      WHERE rn = 1
      ON CONFLICT (customer_id) DO NOTHING;
    solution: |
      INSERT INTO first_orders (customer_id, order_id, order_date)
      SELECT customer_id, order_id, order_date
      FROM (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY customer_id ORDER BY order_date, order_id
               ) AS rn
        FROM order_batch
        WHERE customer_id IS NOT NULL
      ) AS ranked
      WHERE rn = 1
      ON CONFLICT (customer_id) DO UPDATE
      SET order_id = excluded.order_id,
          order_date = excluded.order_date
      WHERE (excluded.order_date, excluded.order_id)
          < (first_orders.order_date, first_orders.order_id);
    expected: expected/remember-first-orders.csv
    cases:
      - name: ties with the stored date
        rows:
          order_batch: |
            order_id,customer_id,order_date
            10,1,2026-01-20
            31,2,2026-01-20
            40,3,2026-01-20
            50,4,2026-01-22
            51,4,2026-01-21
            5,5,2026-01-25
          first_orders: |
            customer_id,order_id,order_date
            1,11,2026-01-20
            2,30,2026-01-20
            3,40,2026-01-20
            5,60,2026-01-10
            6,70,2026-01-03
    hints:
      - >-
        The first order that we heard of need not be the first that was
        placed. A stored row sometimes has to give way.
      - >-
        Use `DO UPDATE` with a guard. It is the usual version guard turned
        round: the earlier row wins.
      - >-
        Guard on both columns at once: `(excluded.order_date,
        excluded.order_id) <` the same pair from `first_orders`.
    mistakes:
      - name: never replaced a stored order
        message: >-
          An early order that arrives late is ignored. The customer stays in
          the wrong cohort, and the table disagrees with a full rebuild.
        sql: |
          INSERT INTO first_orders (customer_id, order_id, order_date)
          SELECT customer_id, order_id, order_date
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id ORDER BY order_date, order_id
                   ) AS rn
            FROM order_batch
            WHERE customer_id IS NOT NULL
          ) AS ranked
          WHERE rn = 1
          ON CONFLICT (customer_id) DO NOTHING;
      - name: overwrote with no guard
        message: >-
          Every new order becomes the customer's first, so loyal customers
          keep turning up as new ones.
        sql: |
          INSERT INTO first_orders (customer_id, order_id, order_date)
          SELECT customer_id, order_id, order_date
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id ORDER BY order_date, order_id
                   ) AS rn
            FROM order_batch
            WHERE customer_id IS NOT NULL
          ) AS ranked
          WHERE rn = 1
          ON CONFLICT (customer_id) DO UPDATE
          SET order_id = excluded.order_id,
              order_date = excluded.order_date;
      - name: guarded on the date alone
        message: >-
          Of two orders on one day, the one that was loaded first wins. The
          result depends on how the batches were cut.
        sql: |
          INSERT INTO first_orders (customer_id, order_id, order_date)
          SELECT customer_id, order_id, order_date
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id ORDER BY order_date, order_id
                   ) AS rn
            FROM order_batch
            WHERE customer_id IS NOT NULL
          ) AS ranked
          WHERE rn = 1
          ON CONFLICT (customer_id) DO UPDATE
          SET order_id = excluded.order_id,
              order_date = excluded.order_date
          WHERE excluded.order_date < first_orders.order_date;
      - name: took the least of each column
        message: >-
          The id comes from one order and the date from another, so the
          table describes an order that was never placed.
        sql: |
          INSERT INTO first_orders (customer_id, order_id, order_date)
          SELECT customer_id, order_id, order_date
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id ORDER BY order_date, order_id
                   ) AS rn
            FROM order_batch
            WHERE customer_id IS NOT NULL
          ) AS ranked
          WHERE rn = 1
          ON CONFLICT (customer_id) DO UPDATE
          SET order_id = LEAST(excluded.order_id, first_orders.order_id),
              order_date = LEAST(excluded.order_date, first_orders.order_date);
    also_right:
      - |
        MERGE INTO first_orders AS f
        USING (
          SELECT *
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id ORDER BY order_date, order_id
                   ) AS rn
            FROM order_batch
          ) AS ranked
          WHERE rn = 1 AND customer_id IS NOT NULL
        ) AS b ON b.customer_id = f.customer_id
        WHEN MATCHED AND (b.order_date < f.order_date
            OR (b.order_date = f.order_date AND b.order_id < f.order_id)) THEN
          UPDATE SET order_id = b.order_id, order_date = b.order_date
        WHEN NOT MATCHED THEN
          INSERT (customer_id, order_id, order_date)
          VALUES (b.customer_id, b.order_id, b.order_date);
      - |
        BEGIN;
        CREATE TEMP TABLE candidates AS
        SELECT customer_id, order_id, order_date FROM first_orders
        UNION
        SELECT customer_id, order_id, order_date FROM order_batch
        WHERE customer_id IS NOT NULL;

        DELETE FROM first_orders;

        INSERT INTO first_orders (customer_id, order_id, order_date)
        SELECT customer_id, MIN(order_id), order_date
        FROM candidates AS c
        WHERE order_date = (
          SELECT MIN(x.order_date) FROM candidates AS x
          WHERE x.customer_id = c.customer_id
        )
        GROUP BY customer_id, order_date;
        COMMIT;
    debrief: |
      One row per customer stands in for the whole history. It works because
      the earliest of all orders is the earliest of each batch's earliest,
      whatever order the batches come in and however often.

      It cannot forget. If a first order is deleted or moved to a later date,
      rebuild that customer's row from `orders`.

  - id: prove-a-rewrite
    title: Prove a rewrite with EXCEPT
    tables: [old_report, new_report]
    task: |
      I rewrote the sales report to save a sort. I ran both versions on the
      same data, into `old_report` and `new_report`. Can you show me every
      difference before I ship it?

      The report has no key, and two equal rows are two sales.

      - Rows match when both `customer_id` and `amount` are equal. Here NULL
        matches NULL, and nothing else.
      - Copies count. A row that is three times in one table and once in the
        other must come out twice.

      Return each unmatched row, in any order, as `only_in`, `customer_id` and
      `amount`. `only_in` is `old` or `new`: the table that has the extra row.
      Equal reports give no rows.
    starter: |
      SELECT 'old' AS only_in, customer_id, amount
      FROM (
        SELECT customer_id, amount FROM old_report
        EXCEPT
        SELECT customer_id, amount FROM new_report
      ) AS lost;
    solution: |
      SELECT 'old' AS only_in, customer_id, amount
      FROM (
        SELECT customer_id, amount FROM old_report
        EXCEPT ALL
        SELECT customer_id, amount FROM new_report
      ) AS lost
      UNION ALL
      SELECT 'new', customer_id, amount
      FROM (
        SELECT customer_id, amount FROM new_report
        EXCEPT ALL
        SELECT customer_id, amount FROM old_report
      ) AS gained;
    expected: expected/prove-a-rewrite.csv
    cases:
      - name: copies and NULLs on both sides
        rows:
          old_report: |
            customer_id,amount
            1,5.00
            1,5.00
            1,5.00
            2,
            3,7.00
            4,0.00
            ,9.00
          new_report: |
            customer_id,amount
            1,5.00
            2,
            3,7.00
            3,7.00
            3,7.00
            4,
            0,9.00
      - name: NULL against -1
        rows:
          old_report: |
            customer_id,amount
            1,
            ,5.00
          new_report: |
            customer_id,amount
            1,-1.00
            -1,5.00
    hints:
      - >-
        The starter finds what the rewrite lost. What finds the rows that it
        gained?
      - >-
        Count customer 2's rows on each side. Plain `EXCEPT` removes
        duplicates before you can see them.
      - >-
        Use `EXCEPT ALL` in each direction, each in its own subquery, and
        join the two with `UNION ALL`.
    mistakes:
      - name: compared in one direction
        message: >-
          A rewrite that keeps every old row and adds wrong ones passes this
          test. Subtract the other way too.
        sql: |
          SELECT 'old' AS only_in, customer_id, amount
          FROM (
            SELECT customer_id, amount FROM old_report
            EXCEPT ALL
            SELECT customer_id, amount FROM new_report
          ) AS lost;
      - name: ignored copies
        message: >-
          Plain `EXCEPT` compares sets. A join that doubles every sale, or a
          stray `DISTINCT`, would pass as no change.
        sql: |
          SELECT 'old' AS only_in, customer_id, amount
          FROM (
            SELECT customer_id, amount FROM old_report
            EXCEPT
            SELECT customer_id, amount FROM new_report
          ) AS lost
          UNION ALL
          SELECT 'new', customer_id, amount
          FROM (
            SELECT customer_id, amount FROM new_report
            EXCEPT
            SELECT customer_id, amount FROM old_report
          ) AS gained;
      - name: merged the differences with UNION
        message: >-
          `UNION` folds equal differences into one, so a thousand lost sales
          look like a single one.
        sql: |
          SELECT 'old' AS only_in, customer_id, amount
          FROM (
            SELECT customer_id, amount FROM old_report
            EXCEPT ALL
            SELECT customer_id, amount FROM new_report
          ) AS lost
          UNION
          SELECT 'new', customer_id, amount
          FROM (
            SELECT customer_id, amount FROM new_report
            EXCEPT ALL
            SELECT customer_id, amount FROM old_report
          ) AS gained;
      - name: matched rows with =
        message: >-
          `=` never matches a NULL, so an unchanged guest sale is reported
          on both sides, while a lost copy goes unseen. A test that always
          fails is soon ignored.
        sql: |
          SELECT 'old' AS only_in, o.* FROM old_report AS o
          WHERE NOT EXISTS (
            SELECT 1 FROM new_report AS n
            WHERE n.customer_id = o.customer_id AND n.amount = o.amount
          )
          UNION ALL
          SELECT 'new', n.* FROM new_report AS n
          WHERE NOT EXISTS (
            SELECT 1 FROM old_report AS o
            WHERE n.customer_id = o.customer_id AND n.amount = o.amount
          );
    also_right:
      - |
        WITH o AS (
          SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS nth
          FROM old_report
        ), n AS (
          SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id, amount) AS nth
          FROM new_report
        )
        SELECT only_in, customer_id, amount
        FROM (
          (SELECT 'old' AS only_in, * FROM o EXCEPT SELECT 'old', * FROM n)
          UNION ALL
          (SELECT 'new', * FROM n EXCEPT SELECT 'new', * FROM o)
        ) AS differences;
      - |
        SELECT only_in, customer_id, amount
        FROM (
          SELECT *,
                 ROW_NUMBER() OVER (
                   PARTITION BY customer_id, amount, only_in
                 ) AS nth,
                 SUM(vote) OVER (PARTITION BY customer_id, amount) AS balance
          FROM (
            SELECT 'old' AS only_in, 1 AS vote, * FROM old_report
            UNION ALL
            SELECT 'new', -1, * FROM new_report
          ) AS tagged
        ) AS weighed
        WHERE nth <= balance * vote;
    debrief: |
      Two tables hold the same rows exactly when `EXCEPT ALL` is empty in both
      directions. Set operations match NULL with NULL, which makes them safer
      for this than a join.

      The proof covers only the data that you ran it on. Make sure that it
      holds what broke the queries in this lesson: ties, NULL keys, missing
      days and rows on the edge of a batch.
