format: 1
title: Dedupe and upsert
position: 4

intro: |
  Feeds repeat themselves. A sender that gets no reply sends again, a
  user saves a form twice, a till resends yesterday's file. It is
  27 January 2026, and all of that has happened to our shop.

  Before you write a dedupe or an upsert, answer three questions.

  1. **What makes two rows the same thing?** That is the key. It may be
     one column, several, or a whole file.
  2. **Which copy wins?** The newest version of a profile, but the first
     copy of a click. The rule must settle every tie.
  3. **What must survive?** A stored row may be newer than the incoming
     one, and some of its columns belong to the warehouse.

  ## The labs

  The first three are queries that pick one row per key. The other six
  are loads, from a guarded upsert to an incremental fact table with a
  backfill switch.

  Most starters are the statement that is in production today, bug
  included. Run one and find the damage before you fix it.

  Every load is run twice, and the second run must change nothing.
  Write PostgreSQL.

dataset:
  engine: postgres
  schema: |
    CREATE TABLE profile_feed (
      user_id     INTEGER NOT NULL,
      name        TEXT NOT NULL,
      city        TEXT,
      updated_at  TIMESTAMP,           -- when the user saved it
      ingested_at TIMESTAMP NOT NULL,  -- when it reached us
      UNIQUE (user_id, ingested_at)
    );
    CREATE TABLE raw_clicks (
      event_id    INTEGER NOT NULL,
      user_id     INTEGER,  -- NULL until the visitor signs in
      page        TEXT NOT NULL,
      received_at TIMESTAMP NOT NULL
    );
    CREATE TABLE status_events (
      event_seq INTEGER PRIMARY KEY,  -- arrival order
      order_id  INTEGER NOT NULL,
      status    TEXT NOT NULL
        CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
      status_at TIMESTAMP NOT NULL
    );
    CREATE TABLE order_status (
      order_id  INTEGER PRIMARY KEY,
      status    TEXT NOT NULL
        CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
      status_at TIMESTAMP NOT NULL
    );
    CREATE TABLE stock_counts (
      product_id INTEGER NOT NULL,
      size       TEXT CHECK (size IN ('S', 'M', 'L')),
      quantity   INTEGER NOT NULL CHECK (quantity >= 0)
    );
    CREATE TABLE stock_levels (
      product_id INTEGER NOT NULL,
      size       TEXT CHECK (size IN ('S', 'M', 'L')),
      quantity   INTEGER NOT NULL CHECK (quantity >= 0),
      UNIQUE (product_id, size)
    );
    CREATE TABLE crm_customers (
      customer_id INTEGER PRIMARY KEY,
      name        TEXT NOT NULL,
      city        TEXT
    );
    CREATE SEQUENCE customer_dim_seq START 100;
    CREATE TABLE customer_dim (
      customer_key INTEGER PRIMARY KEY
        DEFAULT nextval('customer_dim_seq'),
      customer_id  INTEGER NOT NULL UNIQUE,
      name         TEXT NOT NULL,
      city         TEXT,
      inserted_at  TIMESTAMP NOT NULL,
      updated_at   TIMESTAMP NOT NULL,
      CHECK (inserted_at <= updated_at)
    );
    CREATE TABLE run_params (
      id     INTEGER PRIMARY KEY CHECK (id = 1),
      run_at TIMESTAMP NOT NULL
    );
    CREATE TABLE till_stage (
      delivery_id INTEGER NOT NULL,  -- higher means sent later
      sales_date  DATE NOT NULL,
      product_id  INTEGER NOT NULL,
      quantity    INTEGER NOT NULL CHECK (quantity > 0)
    );
    CREATE TABLE till_sales (
      sales_date DATE NOT NULL,
      product_id INTEGER NOT NULL,
      quantity   INTEGER NOT NULL CHECK (quantity > 0)
    );
    CREATE TABLE shop_orders (
      order_id   INTEGER PRIMARY KEY,
      user_id    INTEGER NOT NULL,
      order_date DATE NOT NULL,
      amount     DECIMAL(10, 2) NOT NULL CHECK (amount >= 0),
      updated_at TIMESTAMP NOT NULL
    );
    CREATE TABLE order_fact (
      order_id   INTEGER PRIMARY KEY,
      user_id    INTEGER NOT NULL,
      order_date DATE NOT NULL,
      amount     DECIMAL(10, 2) NOT NULL CHECK (amount >= 0),
      updated_at TIMESTAMP NOT NULL
    );
  rows:
    profile_feed: |
      user_id,name,city,updated_at,ingested_at
      1,Ana Costa,Porto,2026-01-25 09:00:00,2026-01-25 09:05:00
      1,Ana Costa,Lisbon,2026-01-20 08:00:00,2026-01-26 02:00:00
      2,Ben Okafor,Leeds,2026-01-24 12:00:00,2026-01-24 12:01:00
      2,Ben Okafor,Porto,2026-01-24 12:00:00,2026-01-24 12:03:00
      3,Chen Wei,Oslo,2026-01-19 10:00:00,2026-01-19 10:02:00
      3,Chen Wei,,2026-01-23 17:00:00,2026-01-23 17:02:00
      4,D. Novak,Brno,,2026-01-26 03:00:00
      4,Dana Novak,Prague,2026-01-22 14:00:00,2026-01-22 14:01:00
    raw_clicks: |
      event_id,user_id,page,received_at
      1,1,/mugs,2026-01-26 09:00:00
      1,1,/mugs,2026-01-26 09:00:30
      2,1,/mugs,2026-01-26 09:02:00
      3,2,/shirts,2026-01-26 10:20:00
      3,,/shirts,2026-01-26 10:15:00
      4,3,/basket,2026-01-26 11:00:00
      4,3,/basket,2026-01-26 11:00:00
    status_events: |
      event_seq,order_id,status,status_at
      1,201,paid,2026-01-20 10:00:00
      2,203,shipped,2026-01-26 18:00:00
      3,203,paid,2026-01-22 09:30:00
      4,204,pending,2026-01-26 12:00:00
      5,205,pending,2026-01-26 12:00:00
      6,205,paid,2026-01-26 12:00:00
    order_status: |
      order_id,status,status_at
      201,shipped,2026-01-21 08:00:00
      202,paid,2026-01-21 16:00:00
      203,pending,2026-01-22 09:00:00
      204,paid,2026-01-26 12:00:00
    stock_counts: |
      product_id,size,quantity
      10,M,4
      10,L,6
      20,,0
      30,,25
    stock_levels: |
      product_id,size,quantity
      10,S,3
      10,M,7
      20,,12
    crm_customers: |
      customer_id,name,city
      1,Ana Costa,Porto
      2,Ben Okafor,Porto
      3,Chen Wei,
      5,Eli Haddad,Lyon
    customer_dim: |
      customer_key,customer_id,name,city,inserted_at,updated_at
      11,1,Ana Costa,Lisbon,2026-01-05 02:00:00,2026-01-05 02:00:00
      12,2,Ben Okafor,Porto,2026-01-08 02:00:00,2026-01-25 02:00:00
      13,3,Chen Wei,Oslo,2026-01-20 02:00:00,2026-01-20 02:00:00
      14,4,Dana Novak,Prague,2026-01-23 02:00:00,2026-01-23 02:00:00
    run_params: |
      id,run_at
      1,2026-01-27 02:00:00
    till_stage: |
      delivery_id,sales_date,product_id,quantity
      41,2026-01-25,20,1
      41,2026-01-25,10,20
      42,2026-01-26,20,1
      42,2026-01-26,20,1
      43,2026-01-25,20,1
      43,2026-01-25,10,2
      44,2026-01-26,20,1
      44,2026-01-26,20,1
    till_sales: |
      sales_date,product_id,quantity
      2026-01-24,10,1
      2026-01-25,20,1
      2026-01-25,10,20
    shop_orders: |
      order_id,user_id,order_date,amount,updated_at
      201,1,2026-01-20,40.00,2026-01-20 10:00:00
      202,2,2026-01-21,25.00,2026-01-21 16:00:00
      203,1,2026-01-22,40.00,2026-01-26 18:00:00
      204,3,2026-01-26,15.50,2026-01-26 12:00:00
      205,4,2026-01-26,60.00,2026-01-26 12:00:00
      206,5,2026-01-26,12.00,2026-01-26 15:00:00
    order_fact: |
      order_id,user_id,order_date,amount,updated_at
      201,1,2026-01-20,4000.00,2026-01-20 10:00:00
      203,1,2026-01-22,45.00,2026-01-22 09:00:00
      204,3,2026-01-26,15.50,2026-01-26 12:00:00
  assume:
    - |
      -- Copies of a click that share a time are identical.
      SELECT a.* FROM raw_clicks AS a
      JOIN raw_clicks AS b
        ON b.event_id = a.event_id AND b.received_at = a.received_at
      WHERE a.page <> b.page OR a.user_id IS DISTINCT FROM b.user_id
    - |
      SELECT product_id, size FROM stock_counts
      GROUP BY product_id, size HAVING COUNT(*) > 1
    - |
      SELECT product_id, size FROM stock_levels
      GROUP BY product_id, size HAVING COUNT(*) > 1
    - |
      SELECT 'run_params is empty' AS problem
      WHERE NOT EXISTS (SELECT 1 FROM run_params)
    - |
      -- No customer was loaded after this run.
      SELECT d.* FROM customer_dim AS d, run_params AS p
      WHERE d.updated_at > p.run_at
    - |
      -- A delivery holds one day.
      SELECT a.* FROM till_stage AS a
      JOIN till_stage AS b ON b.delivery_id = a.delivery_id
      WHERE a.sales_date > b.sales_date
    - |
      SELECT f.* FROM order_fact AS f
      JOIN shop_orders AS s ON s.order_id = f.order_id
      WHERE f.updated_at > s.updated_at
  repair: |
    INSERT INTO run_params (id, run_at)
    SELECT 1, TIMESTAMP '2026-01-27 02:00:00'
    WHERE NOT EXISTS (SELECT 1 FROM run_params);

    UPDATE run_params
    SET run_at = (SELECT MAX(updated_at) FROM customer_dim)
                 + INTERVAL '1 day'
    WHERE run_at < (SELECT MAX(updated_at) FROM customer_dim);

examples:
  - title: Three ways to count duplicates
    text: |
      `raw_clicks` has seven rows for four clicks. `DISTINCT` removes only
      a row that repeats another in every column, so it leaves six.

      Comparing what was clicked goes too far: user 1 really did open
      `/mugs` twice. Only the key, `event_id`, says what is a copy.
    sql: |
      SELECT COUNT(*) AS all_rows,
             (SELECT COUNT(*)
              FROM (SELECT DISTINCT * FROM raw_clicks) AS d
             ) AS distinct_rows,
             COUNT(DISTINCT event_id) AS clicks
      FROM raw_clicks;

      SELECT user_id, page, COUNT(*) AS all_rows,
             COUNT(DISTINCT event_id) AS clicks
      FROM raw_clicks
      GROUP BY user_id, page
      ORDER BY user_id, page;

  - title: Ties and NULLs in a ranking
    text: |
      Both columns rank each user's profiles, newest first.

      User 2 has two rows in first place. `RANK` keeps both, and
      `ROW_NUMBER` would pick one by chance.

      User 4 has a row with no time. PostgreSQL sorts NULL as the greatest
      value, so `DESC` puts that row first unless you say `NULLS LAST`.
    sql: |
      SELECT user_id, city, updated_at,
             RANK() OVER (
               PARTITION BY user_id ORDER BY updated_at DESC
             ) AS plain_desc,
             RANK() OVER (
               PARTITION BY user_id ORDER BY updated_at DESC NULLS LAST
             ) AS nulls_last
      FROM profile_feed
      ORDER BY user_id, ingested_at;

  - title: A join multiplies duplicates
    text: |
      A join returns a row for every match. Each profile is in the feed
      twice, so the orders of those users are counted twice.

      Count rows on both sides of a join that is only meant to look
      something up. The counts should agree.
    sql: |
      SELECT COUNT(*) AS orders, SUM(amount) AS revenue
      FROM shop_orders;

      SELECT COUNT(*) AS orders, SUM(o.amount) AS revenue
      FROM shop_orders AS o
      LEFT JOIN profile_feed AS p ON p.user_id = o.user_id;

  - title: UNIQUE lets NULLs repeat
    text: |
      `stock_levels` is unique on `(product_id, size)`. To that constraint
      no NULL equals another, so a row with a NULL size never conflicts.

      Here two known keys are offered twice. The medium shirt is turned
      away both times. The mug, product 20, ends up with three rows.
    sql: |
      INSERT INTO stock_levels VALUES (10, 'M', 7), (20, NULL, 12)
      ON CONFLICT (product_id, size) DO NOTHING;

      INSERT INTO stock_levels VALUES (10, 'M', 7), (20, NULL, 12)
      ON CONFLICT (product_id, size) DO NOTHING;

      SELECT * FROM stock_levels ORDER BY product_id, size;

  - title: Delete and insert is not an update
    text: |
      Ana has moved to Porto, and this replaces her row to say so. The city
      is right, but she has a new `customer_key` and seems to have joined
      today. Every fact that holds key 11 now points at nobody.
    sql: |
      SELECT * FROM customer_dim WHERE customer_id = 1;

      DELETE FROM customer_dim WHERE customer_id = 1;
      INSERT INTO customer_dim
        (customer_id, name, city, inserted_at, updated_at)
      SELECT 1, 'Ana Costa', 'Porto', run_at, run_at FROM run_params;

      SELECT * FROM customer_dim WHERE customer_id = 1;

  - title: What a watermark cannot see
    text: |
      These are the orders on which the shop and the warehouse disagree.

      An incremental run finds those at or after the watermark, the newest
      time in `order_fact`. Order 201 was loaded in cents and 202 was lost.
      Both lie behind the watermark, so only a backfill will mend them.
    sql: |
      SELECT s.order_id, s.amount AS in_shop, f.amount AS in_fact,
             s.updated_at >= (SELECT MAX(updated_at) FROM order_fact)
               AS will_be_read
      FROM shop_orders AS s
      LEFT JOIN order_fact AS f ON f.order_id = s.order_id
      WHERE f.amount IS DISTINCT FROM s.amount
      ORDER BY s.order_id;

labs:
  - id: latest-user-profile
    title: Latest profile per user
    tables: [profile_feed]
    task: |
      Support says that Ben's city changes from one day to the next, and
      that Dana's is years old. `profile_feed` holds every version of every
      profile. Can you fix the query that picks the current one?

      - Return one row per `user_id`: the one with the newest `updated_at`.
      - Rows imported from the old shop have a NULL `updated_at`. They count
        as older than any row that has a time. A user with only such rows
        still gets a profile.
      - On a tie, also between NULLs, the latest `ingested_at` wins. No two
        rows of a user share an `ingested_at`.
      - Keep the winning row as it is, even if its `city` is NULL.

      Return `user_id`, `name`, `city` and `updated_at`, in any order.
    key: user_id
    version: updated_at
    starter: |
      SELECT user_id, name, city, updated_at
      FROM (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY user_id
                 ORDER BY updated_at DESC
               ) AS rn
        FROM profile_feed
      ) AS ranked
      WHERE rn = 1;
    solution: |
      SELECT user_id, name, city, updated_at
      FROM (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY user_id
                 ORDER BY updated_at DESC NULLS LAST, ingested_at DESC
               ) AS rn
        FROM profile_feed
      ) AS ranked
      WHERE rn = 1;
    expected: expected/latest-user-profile.csv
    cases:
      - name: a tie between NULLs
        rows:
          profile_feed: |
            user_id,name,city,updated_at,ingested_at
            1,Ana Costa,Porto,,2026-01-25 09:00:00
            1,Ana Costa,Lisbon,,2026-01-26 09:00:00
            1,Ana Costa,Faro,,2026-01-24 09:00:00
    hints:
      - >-
        Look at users 2 and 4. What does the sort do with two equal times, and
        where does it put a NULL?
      - >-
        Under `DESC`, PostgreSQL puts NULLs first. `NULLS LAST` changes that
        for one sort column.
      - >-
        Sort each user's rows by `updated_at DESC NULLS LAST`, then by
        `ingested_at DESC`.
    mistakes:
      - name: let a NULL time win
        message: >-
          `DESC` sorts NULL first, so a row from the old shop hides every edit
          that the user has made since. Add `NULLS LAST`.
        sql: |
          SELECT user_id, name, city, updated_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY user_id
                     ORDER BY updated_at DESC, ingested_at DESC
                   ) AS rn
            FROM profile_feed
          ) AS ranked
          WHERE rn = 1;
      - name: left ties to chance
        message: >-
          Two versions with one `updated_at` can come out either way, so a
          profile flips between runs with no new data. Add `ingested_at` to
          the sort.
        sql: |
          SELECT user_id, name, city, updated_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY user_id
                     ORDER BY updated_at DESC NULLS LAST
                   ) AS rn
            FROM profile_feed
          ) AS ranked
          WHERE rn = 1;
      - name: kept the last row to arrive
        message: >-
          A delayed copy of an old profile arrives last and moves the user
          back to a former city. `ingested_at` only breaks ties.
        sql: |
          SELECT user_id, name, city, updated_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY user_id
                     ORDER BY ingested_at DESC
                   ) AS rn
            FROM profile_feed
          ) AS ranked
          WHERE rn = 1;
      - name: dropped users with no time
        message: >-
          A user who has not edited anything since the import vanishes, and
          their orders lose their customer. Sort those rows last, but keep
          them.
        sql: |
          SELECT user_id, name, city, updated_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY user_id
                     ORDER BY updated_at DESC NULLS LAST, ingested_at DESC
                   ) AS rn
            FROM profile_feed
            WHERE updated_at IS NOT NULL
          ) AS ranked
          WHERE rn = 1;
    also_right:
      - |
        SELECT DISTINCT ON (user_id) user_id, name, city, updated_at
        FROM profile_feed
        ORDER BY user_id, updated_at IS NULL, updated_at DESC,
                 ingested_at DESC;
      - |
        SELECT p.user_id, p.name, p.city, p.updated_at
        FROM profile_feed AS p
        WHERE NOT EXISTS (
          SELECT 1 FROM profile_feed AS q
          WHERE q.user_id = p.user_id
            AND (q.updated_at > p.updated_at
              OR (q.updated_at IS NOT NULL AND p.updated_at IS NULL)
              OR (q.updated_at IS NOT DISTINCT FROM p.updated_at
                  AND q.ingested_at > p.ingested_at))
        );
    debrief: |
      A feed has two clocks. `updated_at` says when something happened and
      `ingested_at` says when you heard of it. Sort by the first, and use
      the second only to break ties.

      Write `NULLS LAST` whenever the sort column can be NULL. Engines
      disagree on the default, so the same dedupe can keep different rows
      after a migration.

  - id: earliest-click-copy
    title: Earliest copy of each click
    tables: [raw_clicks]
    task: |
      Marketing's click counts are too high. The browser resends a click
      until it gets a reply, so `raw_clicks` holds several copies of some.
      Please give them each click once, as we first received it.

      - Rows with the same `event_id` are copies of one click. Rows with
        different ids are different clicks, however alike they look.
      - Keep the copy with the earliest `received_at`.
      - A later copy may have another `user_id` or `page`. Keep the values
        of the earliest, even a NULL `user_id`.
      - Copies that share a `received_at` are identical in every column.
        Return just one of them.

      Return `event_id`, `user_id`, `page` and `received_at`, in any order.
    key: event_id
    starter: |
      SELECT DISTINCT event_id, user_id, page, received_at
      FROM raw_clicks;
    solution: |
      SELECT event_id, user_id, page, received_at
      FROM (
        SELECT *,
               ROW_NUMBER() OVER (
                 PARTITION BY event_id
                 ORDER BY received_at
               ) AS rn
        FROM raw_clicks
      ) AS ranked
      WHERE rn = 1;
    expected: expected/earliest-click-copy.csv
    hints:
      - >-
        `DISTINCT` copes with event 4. Why does it leave two rows for events 1
        and 3?
      - >-
        Number the copies of each `event_id` by `received_at`, oldest first.
        Choose the window function that gives identical rows different
        numbers.
    mistakes:
      - name: kept the latest copy
        message: >-
          Each resend moves the click to a later time, perhaps to another day,
          so reports that were already sent keep changing. Sort oldest first.
        sql: |
          SELECT event_id, user_id, page, received_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY event_id
                     ORDER BY received_at DESC
                   ) AS rn
            FROM raw_clicks
          ) AS ranked
          WHERE rn = 1;
      - name: kept identical copies
        message: >-
          `RANK`, or a match on `MIN(received_at)`, keeps every copy that
          shares the earliest time. The click is still counted twice.
        sql: |
          SELECT event_id, user_id, page, received_at
          FROM (
            SELECT *,
                   RANK() OVER (
                     PARTITION BY event_id
                     ORDER BY received_at
                   ) AS rn
            FROM raw_clicks
          ) AS ranked
          WHERE rn = 1;
      - name: took MIN of each column
        message: >-
          `MIN` skips NULLs and mixes copies. An anonymous click is credited
          to the user who signed in later. Keep one whole row.
        sql: |
          SELECT event_id, MIN(user_id) AS user_id, MIN(page) AS page,
                 MIN(received_at) AS received_at
          FROM raw_clicks
          GROUP BY event_id;
      - name: deduped by user and page
        message: >-
          A user's second visit to a page is thrown away as a copy, and the
          counts come out too low. The key is `event_id`.
        sql: |
          SELECT event_id, user_id, page, received_at
          FROM (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY user_id, page
                     ORDER BY received_at
                   ) AS rn
            FROM raw_clicks
          ) AS ranked
          WHERE rn = 1;
    also_right:
      - |
        SELECT DISTINCT ON (event_id) event_id, user_id, page, received_at
        FROM raw_clicks
        ORDER BY event_id, received_at;
      - |
        SELECT DISTINCT c.*
        FROM raw_clicks AS c
        JOIN (
          SELECT event_id, MIN(received_at) AS first_at
          FROM raw_clicks
          GROUP BY event_id
        ) AS f ON f.event_id = c.event_id AND f.first_at = c.received_at;
    debrief: |
      A profile is a state, so its newest version is the truth. A click is
      an event: it happened once, and later copies add nothing. Keeping the
      first means that a resend never changes a row you have published.

      This sort needs no tie-breaker, because tied rows are identical. Be
      sure of that before you leave one out.

  - id: dedupe-before-join
    title: Dedupe before the join
    tables: [shop_orders, profile_feed]
    task: |
      The revenue-by-city report adds up to 373.00, and the shop has taken
      192.50. Finance would like to know which to believe.

      Count every row of `shop_orders` exactly once, under the `city` of its
      user's current profile in `profile_feed`.

      - The current profile has the newest `updated_at`, a NULL counting as
        oldest. On a tie, the latest `ingested_at` wins.
      - Orders whose user has no profile, or whose current profile has no
        city, go together in one row with a NULL `city`.
      - Different orders may have the same user and amount.
      - Return only rows that have at least one order.

      Return `city`, `orders` (how many) and `revenue` (the sum of `amount`),
      in any order.
    key: city
    starter: |
      SELECT p.city, COUNT(*) AS orders, SUM(o.amount) AS revenue
      FROM shop_orders AS o
      LEFT JOIN profile_feed AS p ON p.user_id = o.user_id
      GROUP BY p.city;
    solution: |
      WITH ranked AS (
        SELECT user_id, city,
               ROW_NUMBER() OVER (
                 PARTITION BY user_id
                 ORDER BY updated_at DESC NULLS LAST, ingested_at DESC
               ) AS rn
        FROM profile_feed
      )
      SELECT p.city, COUNT(*) AS orders, SUM(o.amount) AS revenue
      FROM shop_orders AS o
      LEFT JOIN ranked AS p ON p.user_id = o.user_id AND p.rn = 1
      GROUP BY p.city;
    expected: expected/dedupe-before-join.csv
    hints:
      - >-
        Run the join without the `GROUP BY`. How many rows does order 201 get,
        and why?
      - >-
        Cut `profile_feed` down to one row per user in a CTE, and join the
        orders to that.
      - >-
        Order 206 has no profile. `WHERE rn = 1` after a left join would drop
        it, so put that test in the `ON` clause or in a subquery.
    mistakes:
      - name: used DISTINCT after the join
        message: >-
          `SUM(DISTINCT amount)` drops real orders that cost the same, and a
          user who moved is still counted in both cities. Dedupe the profiles
          first.
        sql: |
          SELECT p.city, COUNT(DISTINCT o.order_id) AS orders,
                 SUM(DISTINCT o.amount) AS revenue
          FROM shop_orders AS o
          LEFT JOIN profile_feed AS p ON p.user_id = o.user_id
          GROUP BY p.city;
      - name: lost orders with no profile
        message: >-
          An inner join, or `WHERE rn = 1` after a left join, drops the orders
          of users whose profile has not arrived. Revenue comes out too low.
        sql: |
          WITH ranked AS (
            SELECT user_id, city,
                   ROW_NUMBER() OVER (
                     PARTITION BY user_id
                     ORDER BY updated_at DESC NULLS LAST, ingested_at DESC
                   ) AS rn
            FROM profile_feed
          )
          SELECT p.city, COUNT(*) AS orders, SUM(o.amount) AS revenue
          FROM shop_orders AS o
          LEFT JOIN ranked AS p ON p.user_id = o.user_id
          WHERE p.rn = 1
          GROUP BY p.city;
      - name: deduped users after the join
        message: >-
          After the join, one row per user means one order per user. Every
          repeat purchase leaves the report.
        sql: |
          SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue
          FROM (
            SELECT DISTINCT ON (o.user_id) p.city, o.amount
            FROM shop_orders AS o
            LEFT JOIN profile_feed AS p ON p.user_id = o.user_id
            ORDER BY o.user_id, p.updated_at DESC NULLS LAST,
                     p.ingested_at DESC, o.order_id
          ) AS joined
          GROUP BY city;
      - name: let a NULL time win
        message: >-
          The total is right, but imported profiles sort first, so revenue
          goes to cities that the users have left. Add `NULLS LAST`.
        sql: |
          WITH ranked AS (
            SELECT user_id, city,
                   ROW_NUMBER() OVER (
                     PARTITION BY user_id
                     ORDER BY updated_at DESC, ingested_at DESC
                   ) AS rn
            FROM profile_feed
          )
          SELECT p.city, COUNT(*) AS orders, SUM(o.amount) AS revenue
          FROM shop_orders AS o
          LEFT JOIN ranked AS p ON p.user_id = o.user_id AND p.rn = 1
          GROUP BY p.city;
    also_right:
      - |
        SELECT city, COUNT(*) AS orders, SUM(amount) AS revenue
        FROM (
          SELECT o.amount,
                 (SELECT p.city FROM profile_feed AS p
                  WHERE p.user_id = o.user_id
                  ORDER BY p.updated_at DESC NULLS LAST, p.ingested_at DESC
                  LIMIT 1) AS city
          FROM shop_orders AS o
        ) AS located
        GROUP BY city;
      - |
        SELECT p.city, SUM(u.orders) AS orders, SUM(u.revenue) AS revenue
        FROM (
          SELECT user_id, COUNT(*) AS orders, SUM(amount) AS revenue
          FROM shop_orders
          GROUP BY user_id
        ) AS u
        LEFT JOIN (
          SELECT DISTINCT ON (user_id) user_id, city
          FROM profile_feed
          ORDER BY user_id, updated_at DESC NULLS LAST, ingested_at DESC
        ) AS p USING (user_id)
        GROUP BY p.city;
    debrief: |
      A lookup is safe when the table that you look in has one row per join
      key. Make that true before the join.

      You could keep one row per order afterwards, but the join would first
      build every pair of order and version. And `DISTINCT` inside a sum
      cannot tell a copy from a second order at the same price.

      Check any such report by its total: it must match the source.

  - id: upsert-order-status
    title: Upsert a status only when newer
    kind: load
    tables: [status_events, order_status]
    task: |
      A customer has her parcel, and our page says that the order is only
      `paid`. Status events arrive late and out of order, and the load takes
      whatever came last. Please fix how it fills `order_status`.

      - For each order in `status_events`, take the event with the newest
        `status_at`. On a tie, take the highest `event_seq`.
      - Insert the order if it is new.
      - Otherwise update `status` and `status_at`, but only if the event is
        strictly newer than the stored row. At an equal time the stored row
        stays, whatever the event says.
      - Only time decides. Any status may follow any other, or repeat.

      Leave orders with no event as they are, and `status_events` too.
      A second run must change nothing.
    writes:
      order_status:
        key: order_id
        version: status_at
    starter: |
      INSERT INTO order_status (order_id, status, status_at)
      SELECT DISTINCT ON (order_id) order_id, status, status_at
      FROM status_events
      ORDER BY order_id, event_seq DESC
      ON CONFLICT (order_id) DO UPDATE
      SET status    = excluded.status,
          status_at = excluded.status_at;
    solution: |
      INSERT INTO order_status (order_id, status, status_at)
      SELECT DISTINCT ON (order_id) order_id, status, status_at
      FROM status_events
      ORDER BY order_id, status_at DESC, event_seq DESC
      ON CONFLICT (order_id) DO UPDATE
      SET status    = excluded.status,
          status_at = excluded.status_at
      WHERE excluded.status_at > order_status.status_at;
    expected: expected/upsert-order-status.csv
    hints:
      - >-
        There are two contests: among the events of one order (see 203), and
        between their winner and the stored row (see 201).
      - >-
        `DISTINCT ON (order_id)` keeps the first row of each order in the
        `ORDER BY`. Sort by time before arrival.
      - >-
        End `DO UPDATE` with a `WHERE` that compares `excluded.status_at` with
        `order_status.status_at`.
    mistakes:
      - name: left out the version guard
        message: >-
          The newest event of a batch can still be older than the stored row.
          A late `paid` takes a shipped order back a step.
        sql: |
          INSERT INTO order_status (order_id, status, status_at)
          SELECT DISTINCT ON (order_id) order_id, status, status_at
          FROM status_events
          ORDER BY order_id, status_at DESC, event_seq DESC
          ON CONFLICT (order_id) DO UPDATE
          SET status    = excluded.status,
              status_at = excluded.status_at;
      - name: updated at an equal time
        message: >-
          With `>=`, a resent event overwrites the status that already won
          that second, and a paid order returns to `pending`.
        sql: |
          INSERT INTO order_status (order_id, status, status_at)
          SELECT DISTINCT ON (order_id) order_id, status, status_at
          FROM status_events
          ORDER BY order_id, status_at DESC, event_seq DESC
          ON CONFLICT (order_id) DO UPDATE
          SET status    = excluded.status,
              status_at = excluded.status_at
          WHERE excluded.status_at >= order_status.status_at;
      - name: took the last event to arrive
        message: >-
          A delayed event hides a newer one in the same batch, so a shipment
          never reaches the warehouse. Sort by `status_at` first.
        sql: |
          INSERT INTO order_status (order_id, status, status_at)
          SELECT DISTINCT ON (order_id) order_id, status, status_at
          FROM status_events
          ORDER BY order_id, event_seq DESC
          ON CONFLICT (order_id) DO UPDATE
          SET status    = excluded.status,
              status_at = excluded.status_at
          WHERE excluded.status_at > order_status.status_at;
      - name: did not store the new time
        message: >-
          The guard goes on comparing with the old `status_at`, so the next
          late event gets through it. Update the time with the status.
        sql: |
          INSERT INTO order_status (order_id, status, status_at)
          SELECT DISTINCT ON (order_id) order_id, status, status_at
          FROM status_events
          ORDER BY order_id, status_at DESC, event_seq DESC
          ON CONFLICT (order_id) DO UPDATE
          SET status    = excluded.status
          WHERE excluded.status_at > order_status.status_at;
    also_right:
      - |
        MERGE INTO order_status AS t
        USING (
          SELECT *,
                 ROW_NUMBER() OVER (
                   PARTITION BY order_id
                   ORDER BY status_at DESC, event_seq DESC
                 ) AS rn
          FROM status_events
        ) AS s ON s.order_id = t.order_id
        WHEN MATCHED AND s.rn = 1 AND s.status_at > t.status_at THEN
          UPDATE SET status = s.status, status_at = s.status_at
        WHEN NOT MATCHED AND s.rn = 1 THEN
          INSERT VALUES (s.order_id, s.status, s.status_at);
      - |
        BEGIN;

        DELETE FROM order_status AS t
        USING status_events AS e
        WHERE e.order_id = t.order_id AND e.status_at > t.status_at;

        INSERT INTO order_status
        SELECT e.order_id, e.status, e.status_at
        FROM status_events AS e
        WHERE e.order_id NOT IN (SELECT order_id FROM order_status)
          AND NOT EXISTS (
            SELECT 1 FROM status_events AS x
            WHERE x.order_id = e.order_id
              AND (x.status_at, x.event_seq) > (e.status_at, e.event_seq)
          );

        COMMIT;
    debrief: |
      The dedupe settles order within a batch, and the guard settles it
      between batches. Neither can do the other's job: PostgreSQL refuses an
      upsert that would change one row twice.

      One gap remains. Two events of the same second that land in different
      batches go to whichever was loaded first. Store `event_seq` too, and
      the guard could settle that tie as the dedupe does.

  - id: nullable-key-stock
    title: A key that may hold NULL
    kind: load
    tables: [stock_counts, stock_levels]
    task: |
      We sold out of mugs, yet the site shows twelve, and `stock_levels`
      gains a mug row every time the load runs. Shirts are fine. Mugs have
      no size: could that be it?

      Load `stock_counts` into `stock_levels`.

      - The key is `product_id` and `size` together.
      - A NULL `size` means "one size". It matches another NULL and nothing
        else, and is stored as NULL. A product may have rows both with and
        without a size.
      - For a known key, replace `quantity` with the count, even 0. Insert a
        new key.
      - Leave rows that were not counted as they are.

      We have cleaned up, so each table starts with at most one row per key.
      Leave `stock_counts` alone. A second run must change nothing.
    writes:
      stock_levels:
        key: [product_id, size]
    starter: |
      INSERT INTO stock_levels (product_id, size, quantity)
      SELECT product_id, size, quantity
      FROM stock_counts
      ON CONFLICT (product_id, size) DO UPDATE
      SET quantity = excluded.quantity;
    solution: |
      MERGE INTO stock_levels AS t
      USING stock_counts AS s
        ON s.product_id = t.product_id
       AND s.size IS NOT DISTINCT FROM t.size
      WHEN MATCHED THEN
        UPDATE SET quantity = s.quantity
      WHEN NOT MATCHED THEN
        INSERT (product_id, size, quantity)
        VALUES (s.product_id, s.size, s.quantity);
    expected: expected/nullable-key-stock.csv
    hints:
      - >-
        `NULL = NULL` is not true, and the `UNIQUE` constraint agrees. `ON
        CONFLICT` never fires for a mug.
      - >-
        Write the match yourself, with `MERGE` or with an `UPDATE` and an
        `INSERT`.
      - >-
        `a IS NOT DISTINCT FROM b` is true when the two are equal or both
        NULL.
    mistakes:
      - name: matched sizes with =
        message: >-
          Neither `=` nor `ON CONFLICT` matches a NULL size, so every run adds
          another row for that product and the stock total keeps growing.
        sql: |
          MERGE INTO stock_levels AS t
          USING stock_counts AS s
            ON s.product_id = t.product_id
           AND s.size = t.size
          WHEN MATCHED THEN
            UPDATE SET quantity = s.quantity
          WHEN NOT MATCHED THEN
            INSERT (product_id, size, quantity)
            VALUES (s.product_id, s.size, s.quantity);
      - name: skipped rows with no size
        message: >-
          Nothing multiplies, but one-size products are never counted again,
          and the site sells stock that is gone.
        sql: |
          MERGE INTO stock_levels AS t
          USING (SELECT * FROM stock_counts WHERE size IS NOT NULL) AS s
            ON s.product_id = t.product_id
           AND s.size IS NOT DISTINCT FROM t.size
          WHEN MATCHED THEN
            UPDATE SET quantity = s.quantity
          WHEN NOT MATCHED THEN
            INSERT (product_id, size, quantity)
            VALUES (s.product_id, s.size, s.quantity);
      - name: replaced whole products
        message: >-
          Counting one size deletes the product's other sizes, which then look
          out of stock. Match on both key columns.
        sql: |
          DELETE FROM stock_levels
          WHERE product_id IN (SELECT product_id FROM stock_counts);
          INSERT INTO stock_levels SELECT * FROM stock_counts;
      - name: added the count to the stock
        message: >-
          A count is a level, not a delivery. Adding it raises the stock again
          on every retry.
        sql: |
          MERGE INTO stock_levels AS t
          USING stock_counts AS s
            ON s.product_id = t.product_id
           AND s.size IS NOT DISTINCT FROM t.size
          WHEN MATCHED THEN
            UPDATE SET quantity = t.quantity + s.quantity
          WHEN NOT MATCHED THEN
            INSERT (product_id, size, quantity)
            VALUES (s.product_id, s.size, s.quantity);
    also_right:
      - |
        BEGIN;

        DELETE FROM stock_levels AS t
        USING stock_counts AS s
        WHERE s.product_id = t.product_id
          AND COALESCE(s.size, '-') = COALESCE(t.size, '-');

        INSERT INTO stock_levels SELECT * FROM stock_counts;

        COMMIT;
      - |
        UPDATE stock_levels AS t
        SET quantity = s.quantity
        FROM stock_counts AS s
        WHERE s.product_id = t.product_id
          AND (s.size = t.size OR (s.size IS NULL AND t.size IS NULL));

        INSERT INTO stock_levels
        SELECT * FROM stock_counts
        EXCEPT
        SELECT * FROM stock_levels;
    debrief: |
      `GROUP BY`, `DISTINCT` and `PARTITION BY` put NULLs together. `=` and
      `UNIQUE` keep them apart. So a batch can be deduped perfectly and
      still multiply in the target.

      If the table is yours, fix the key. Make the column `NOT NULL` with a
      value such as `'ONE'`, or, from PostgreSQL 15, declare the constraint
      `UNIQUE NULLS NOT DISTINCT`. Either makes `ON CONFLICT` work.

  - id: type1-keep-inserted-at
    title: A Type 1 dimension that remembers
    kind: load
    tables: [crm_customers, customer_dim, run_params]
    task: |
      The "new customers" chart says that nearly everybody joined last
      night. It says so every morning. Please fix the load of `customer_dim`
      from `crm_customers`.

      The dimension is Type 1: one row per customer, overwritten in place.
      Match on `customer_id`, and use `run_params.run_at` as the time. That
      table always has one row.

      - **New customer:** insert it, with both `inserted_at` and
        `updated_at` set to the run's time. Let `customer_key` default.
      - **`name` or `city` differs:** overwrite both, and set `updated_at`
        to the run's time. A city that becomes NULL, or stops being NULL,
        is a change. Two NULLs are the same. Compare the text exactly:
        letter case counts, and an empty string is not NULL.
      - **No difference, or not in the CRM:** leave the row as it is.

      A stored `customer_key` or `inserted_at` never changes. Write to no
      other table. A second run must change nothing.
    writes:
      customer_dim:
        key: customer_id
        surrogate: customer_key
    starter: |
      INSERT INTO customer_dim
        (customer_id, name, city, inserted_at, updated_at)
      SELECT c.customer_id, c.name, c.city, p.run_at, p.run_at
      FROM crm_customers AS c
      CROSS JOIN run_params AS p
      ON CONFLICT (customer_id) DO UPDATE
      SET name        = excluded.name,
          city        = excluded.city,
          inserted_at = excluded.inserted_at,
          updated_at  = excluded.updated_at;
    solution: |
      INSERT INTO customer_dim
        (customer_id, name, city, inserted_at, updated_at)
      SELECT c.customer_id, c.name, c.city, p.run_at, p.run_at
      FROM crm_customers AS c
      CROSS JOIN run_params AS p
      ON CONFLICT (customer_id) DO UPDATE
      SET name       = excluded.name,
          city       = excluded.city,
          updated_at = excluded.updated_at
      WHERE customer_dim.name <> excluded.name
         OR customer_dim.city IS DISTINCT FROM excluded.city;
    expected: expected/type1-keep-inserted-at.csv
    cases:
      - name: one change at a time
        rows:
          crm_customers: |
            customer_id,name,city
            1,Ana Silva,Porto
            2,Ben Okafor,Leeds
            3,Chen Wei,
            4,Dana Adler,
          customer_dim: |
            customer_key,customer_id,name,city,inserted_at,updated_at
            4,1,Ana Costa,Porto,2026-01-05 02:00:00,2026-01-06 02:00:00
            3,2,Ben Okafor,,2026-01-05 02:00:00,2026-01-06 02:00:00
            2,3,Chen Wei,,2026-01-05 02:00:00,2026-01-06 02:00:00
            1,4,Dana Novak,,2026-01-05 02:00:00,2026-01-06 02:00:00
          run_params: |
            id,run_at
            1,2026-01-28 02:00:00
      - name: text that is nearly the same
        rows:
          crm_customers: |
            customer_id,name,city
            1,Ana Costa,Porto
            2,Ben Okafor,""
            3,Chen Wei,
          customer_dim: |
            customer_key,customer_id,name,city,inserted_at,updated_at
            1,1,ana costa,Porto,2026-01-05 02:00:00,2026-01-06 02:00:00
            2,2,Ben Okafor,,2026-01-05 02:00:00,2026-01-06 02:00:00
            3,3,Chen Wei,"",2026-01-05 02:00:00,2026-01-06 02:00:00
          run_params: |
            id,run_at
            1,2026-01-28 02:00:00
    hints:
      - >-
        A column that is not in the `SET` list keeps its stored value.
      - >-
        Ben has not changed, so his `updated_at` must not move. `DO UPDATE`
        can take a `WHERE`.
      - >-
        Chen's city goes from Oslo to NULL, which `<>` does not see. Compare
        with `IS DISTINCT FROM`.
    mistakes:
      - name: overwrote inserted_at
        message: >-
          Each edit makes an old customer look new, and the real date is gone
          for good. Leave `inserted_at` out of the `SET` list.
        sql: |
          INSERT INTO customer_dim
            (customer_id, name, city, inserted_at, updated_at)
          SELECT c.customer_id, c.name, c.city, p.run_at, p.run_at
          FROM crm_customers AS c
          CROSS JOIN run_params AS p
          ON CONFLICT (customer_id) DO UPDATE
          SET name        = excluded.name,
              city        = excluded.city,
              inserted_at = excluded.inserted_at,
              updated_at  = excluded.updated_at
          WHERE customer_dim.name <> excluded.name
             OR customer_dim.city IS DISTINCT FROM excluded.city;
      - name: stamped unchanged rows
        message: >-
          `updated_at` moves for everybody every night, so each job that reads
          changes from this table reloads all of it.
        sql: |
          INSERT INTO customer_dim
            (customer_id, name, city, inserted_at, updated_at)
          SELECT c.customer_id, c.name, c.city, p.run_at, p.run_at
          FROM crm_customers AS c
          CROSS JOIN run_params AS p
          ON CONFLICT (customer_id) DO UPDATE
          SET name       = excluded.name,
              city       = excluded.city,
              updated_at = excluded.updated_at;
      - name: compared cities with <>
        message: >-
          `<>` is never true against NULL. A city that is filled in or cleared
          stays as it was until some other change comes along.
        sql: |
          INSERT INTO customer_dim
            (customer_id, name, city, inserted_at, updated_at)
          SELECT c.customer_id, c.name, c.city, p.run_at, p.run_at
          FROM crm_customers AS c
          CROSS JOIN run_params AS p
          ON CONFLICT (customer_id) DO UPDATE
          SET name       = excluded.name,
              city       = excluded.city,
              updated_at = excluded.updated_at
          WHERE customer_dim.name <> excluded.name
             OR customer_dim.city <> excluded.city;
      - name: deleted and reinserted customers
        message: >-
          Every customer gets a new `customer_key` and `inserted_at`, and the
          facts that hold the old key point at nobody. Update in place.
        sql: |
          DELETE FROM customer_dim
          WHERE customer_id IN (SELECT customer_id FROM crm_customers);

          INSERT INTO customer_dim
            (customer_id, name, city, inserted_at, updated_at)
          SELECT c.customer_id, c.name, c.city, p.run_at, p.run_at
          FROM crm_customers AS c
          CROSS JOIN run_params AS p;
    also_right:
      - |
        MERGE INTO customer_dim AS t
        USING (SELECT c.*, p.run_at FROM crm_customers c, run_params p) AS s
          ON s.customer_id = t.customer_id
        WHEN MATCHED AND (t.name, t.city) IS DISTINCT FROM (s.name, s.city)
        THEN
          UPDATE SET name = s.name, city = s.city, updated_at = s.run_at
        WHEN NOT MATCHED THEN
          INSERT (customer_id, name, city, inserted_at, updated_at)
          VALUES (s.customer_id, s.name, s.city, s.run_at, s.run_at);
      - |
        UPDATE customer_dim AS t
        SET name = s.name, city = s.city,
            updated_at = (SELECT run_at FROM run_params)
        FROM (
          SELECT customer_id, name, city FROM crm_customers
          EXCEPT
          SELECT customer_id, name, city FROM customer_dim
        ) AS s
        WHERE s.customer_id = t.customer_id;

        INSERT INTO customer_dim
          (customer_id, name, city, inserted_at, updated_at)
        SELECT customer_id, name, city, run_at, run_at
        FROM crm_customers, run_params
        WHERE customer_id NOT IN (SELECT customer_id FROM customer_dim);
    debrief: |
      The columns of a dimension have different owners.

      - The source owns the business key and the attributes.
      - The first load owns `customer_key` and `inserted_at`.
      - The last real change owns `updated_at`.

      The CRM sends no version, so comparing values is the guard here. It
      keeps a retry harmless, but cannot tell an old extract from a new one.

  - id: daily-file-twice
    title: The same daily file, twice
    kind: load
    tables: [till_stage, till_sales]
    task: |
      The till sends one file for each day. It sent the 26th twice, and sent
      the 25th again to correct a typo. Our load appends, so it would count
      both days more than once. Can you replace it?

      Each file is one `delivery_id` in `till_stage`, and holds all the
      sales of a single `sales_date`.

      - For each staged day, take the file with the highest `delivery_id`.
      - That file replaces whatever `till_sales` has for the day. Lines that
        it no longer holds must go.
      - Lines have no key. Identical lines within a file are separate sales:
        keep them all, one row each.
      - Leave other days alone, even between two staged days. An empty stage
        changes nothing.

      If the job stops after any statement, `till_sales` must be as it was
      or fully loaded. Do not change `till_stage`. A second run must change
      nothing.
    writes: {till_sales: {}}
    atomic: true
    starter: |
      INSERT INTO till_sales (sales_date, product_id, quantity)
      SELECT sales_date, product_id, quantity
      FROM till_stage;
    solution: |
      BEGIN;

      DELETE FROM till_sales
      WHERE sales_date IN (SELECT sales_date FROM till_stage);

      INSERT INTO till_sales (sales_date, product_id, quantity)
      SELECT sales_date, product_id, quantity
      FROM till_stage
      WHERE delivery_id IN (
        SELECT MAX(delivery_id) FROM till_stage GROUP BY sales_date
      );

      COMMIT;
    expected: expected/daily-file-twice.csv
    cases:
      - name: a correction drops a product, around a day that is not staged
        rows:
          till_stage: |
            delivery_id,sales_date,product_id,quantity
            7,2026-01-22,10,1
            7,2026-01-22,30,2
            8,2026-01-20,20,1
            9,2026-01-22,10,1
            9,2026-01-22,10,1
          till_sales: |
            sales_date,product_id,quantity
            2026-01-21,20,1
            2026-01-21,20,1
            2026-01-22,10,1
            2026-01-22,30,2
          run_params: |
            id,run_at
            1,2026-01-27 02:00:00
    hints:
      - >-
        Two mugs were sold on the 26th, and the stage has four such lines. No
        rule about single rows can get that right. Choose between files.
      - >-
        `MAX(delivery_id)` per `sales_date` names the files to keep.
      - >-
        Delete the staged days from `till_sales`, then insert the lines of
        those files, between `BEGIN` and `COMMIT`.
    mistakes:
      - name: deduped lines with DISTINCT
        message: >-
          Two customers who each bought one mug become one sale, so the day's
          takings are too low. Dedupe files, not lines.
        sql: |
          BEGIN;

          DELETE FROM till_sales
          WHERE sales_date IN (SELECT sales_date FROM till_stage);

          INSERT INTO till_sales (sales_date, product_id, quantity)
          SELECT DISTINCT sales_date, product_id, quantity
          FROM till_stage
          WHERE delivery_id IN (
            SELECT MAX(delivery_id) FROM till_stage GROUP BY sales_date
          );

          COMMIT;
      - name: loaded every delivery
        message: >-
          The delete makes a retry safe, but both copies of a file are in the
          same batch. The day is still doubled.
        sql: |
          BEGIN;

          DELETE FROM till_sales
          WHERE sales_date IN (SELECT sales_date FROM till_stage);

          INSERT INTO till_sales (sales_date, product_id, quantity)
          SELECT sales_date, product_id, quantity
          FROM till_stage;

          COMMIT;
      - name: skipped days already loaded
        message: >-
          Nothing doubles, but a corrected file is ignored and the typo stays
          in the warehouse.
        sql: |
          INSERT INTO till_sales (sales_date, product_id, quantity)
          SELECT sales_date, product_id, quantity
          FROM till_stage
          WHERE delivery_id IN (
            SELECT MAX(delivery_id) FROM till_stage GROUP BY sales_date
          )
            AND sales_date NOT IN (SELECT sales_date FROM till_sales);
      - name: loaded only the last file
        message: >-
          The other staged days are deleted and never put back. Take the
          highest delivery of each day.
        sql: |
          BEGIN;

          DELETE FROM till_sales
          WHERE sales_date IN (SELECT sales_date FROM till_stage);

          INSERT INTO till_sales (sales_date, product_id, quantity)
          SELECT sales_date, product_id, quantity
          FROM till_stage
          WHERE delivery_id IN (
            SELECT MAX(delivery_id) FROM till_stage
          );

          COMMIT;
      - name: used no transaction
        message: >-
          A crash after the delete leaves whole days with no sales. Wrap both
          statements in `BEGIN` and `COMMIT`.
        sql: |
          DELETE FROM till_sales
          WHERE sales_date IN (SELECT sales_date FROM till_stage);

          INSERT INTO till_sales (sales_date, product_id, quantity)
          SELECT sales_date, product_id, quantity
          FROM till_stage
          WHERE delivery_id IN (
            SELECT MAX(delivery_id) FROM till_stage GROUP BY sales_date
          );
    also_right:
      - |
        CREATE TEMP TABLE newest AS
        SELECT sales_date, product_id, quantity
        FROM (
          SELECT *,
                 RANK() OVER (
                   PARTITION BY sales_date ORDER BY delivery_id DESC
                 ) AS file_rank
          FROM till_stage
        ) AS ranked
        WHERE file_rank = 1;

        BEGIN;
        DELETE FROM till_sales AS t
        USING newest AS n WHERE n.sales_date = t.sales_date;
        INSERT INTO till_sales SELECT * FROM newest;
        COMMIT;
      - |
        MERGE INTO till_sales AS t
        USING (
          SELECT DISTINCT sales_date AS old_day, sales_date,
                 0 AS product_id, 0 AS quantity
          FROM till_stage
          UNION ALL
          SELECT NULL, sales_date, product_id, quantity
          FROM till_stage AS a
          WHERE NOT EXISTS (
            SELECT 1 FROM till_stage AS b
            WHERE b.sales_date = a.sales_date
              AND b.delivery_id > a.delivery_id
          )
        ) AS s ON s.old_day = t.sales_date
        WHEN MATCHED THEN DELETE
        WHEN NOT MATCHED AND s.old_day IS NULL THEN
          INSERT VALUES (s.sales_date, s.product_id, s.quantity);
    debrief: |
      When rows have no key, look for a larger unit that has one. Here the
      day is the key and the delivery is its version, so this is an upsert
      of whole files. It is also a dedupe where `RANK` is right and
      `ROW_NUMBER` is wrong.

      A file with no lines leaves no trace in this stage, so it cannot empty
      its day. For that, record each delivery in a table of its own.

  - id: incremental-order-fact
    title: An incremental order fact
    kind: load
    tables: [shop_orders, order_fact]
    task: |
      Copying all of `shop_orders` each night takes too long, so we made the
      load of `order_fact` incremental. Now it loses the odd order, such as
      205, and on the new test server it loads nothing at all.

      The **watermark** is the greatest `updated_at` in `order_fact` when
      the run starts.

      - Read the orders whose `updated_at` is at or after the watermark. If
        `order_fact` is empty, read them all.
      - Insert those that are new. For the others, overwrite every column,
        even if `updated_at` is the same: two edits can share a second. The
        shop's row is never older than ours.
      - Do not read behind the watermark, even for an order that is missing
        or wrong. That is a job for a backfill.
      - Keep fact rows that the shop no longer has.

      Leave `shop_orders` alone. A second run must change nothing.
    writes:
      order_fact:
        key: order_id
        version: updated_at
    starter: |
      INSERT INTO order_fact
        (order_id, user_id, order_date, amount, updated_at)
      SELECT order_id, user_id, order_date, amount, updated_at
      FROM shop_orders
      WHERE updated_at > (SELECT MAX(updated_at) FROM order_fact)
      ON CONFLICT (order_id) DO UPDATE
      SET user_id    = excluded.user_id,
          order_date = excluded.order_date,
          amount     = excluded.amount,
          updated_at = excluded.updated_at;
    solution: |
      INSERT INTO order_fact
        (order_id, user_id, order_date, amount, updated_at)
      SELECT order_id, user_id, order_date, amount, updated_at
      FROM shop_orders
      WHERE updated_at >= (SELECT MAX(updated_at) FROM order_fact)
         OR NOT EXISTS (SELECT 1 FROM order_fact)
      ON CONFLICT (order_id) DO UPDATE
      SET user_id    = excluded.user_id,
          order_date = excluded.order_date,
          amount     = excluded.amount,
          updated_at = excluded.updated_at;
    expected: expected/incremental-order-fact.csv
    cases:
      - name: edits on and beside the watermark
        rows:
          shop_orders: |
            order_id,user_id,order_date,amount,updated_at
            1,2,2026-01-21,15.00,2026-01-26 12:00:00
            2,1,2026-01-22,20.00,2026-01-26 11:59:59
            3,1,2026-01-23,30.00,2026-01-26 12:00:00
            4,3,2026-01-19,45.00,2026-01-26 14:00:00
            6,3,2026-01-24,55.00,2026-01-25 14:00:00
          order_fact: |
            order_id,user_id,order_date,amount,updated_at
            1,1,2026-01-20,10.00,2026-01-26 12:00:00
            4,1,2026-01-20,40.00,2026-01-20 09:00:00
            5,1,2026-01-22,50.00,2026-01-26 12:00:00
            6,3,2026-01-24,50.00,2026-01-24 14:00:00
          run_params: |
            id,run_at
            1,2026-01-27 02:00:00
      - name: the first run
        rows:
          shop_orders: |
            order_id,user_id,order_date,amount,updated_at
            201,1,2026-01-20,40.00,2026-01-20 10:00:00
            202,2,2026-01-21,25.00,2026-01-21 16:00:00
            203,1,2026-01-22,40.00,2026-01-26 18:00:00
            204,3,2026-01-26,15.50,2026-01-26 12:00:00
            205,4,2026-01-26,60.00,2026-01-26 12:00:00
            206,5,2026-01-26,12.00,2026-01-26 15:00:00
          run_params: |
            id,run_at
            1,2026-01-27 02:00:00
    hints:
      - >-
        Orders 204 and 205 share a second, and the last run saw only one of
        them. Which comparison picks up the other?
      - >-
        `MAX` of an empty table is NULL, and no time is at or after NULL.
      - >-
        Use `>=`, and add an `OR` that is true when `order_fact` has no rows.
    mistakes:
      - name: read strictly after the watermark
        message: >-
          An order written in the watermark's own second, just after the last
          run looked, is skipped by every later run. Use `>=`.
        sql: |
          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT order_id, user_id, order_date, amount, updated_at
          FROM shop_orders
          WHERE updated_at > (SELECT MAX(updated_at) FROM order_fact)
             OR NOT EXISTS (SELECT 1 FROM order_fact)
          ON CONFLICT (order_id) DO UPDATE
          SET user_id    = excluded.user_id,
              order_date = excluded.order_date,
              amount     = excluded.amount,
              updated_at = excluded.updated_at;
      - name: loaded nothing on the first run
        message: >-
          An empty fact has a NULL watermark, so the load succeeds with no
          rows, tonight and every night after.
        sql: |
          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT order_id, user_id, order_date, amount, updated_at
          FROM shop_orders
          WHERE updated_at >= (SELECT MAX(updated_at) FROM order_fact)
          ON CONFLICT (order_id) DO UPDATE
          SET user_id    = excluded.user_id,
              order_date = excluded.order_date,
              amount     = excluded.amount,
              updated_at = excluded.updated_at;
      - name: only inserted new orders
        message: >-
          Refunds and corrections are read and then thrown away, so the fact
          keeps each order's first amount.
        sql: |
          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT order_id, user_id, order_date, amount, updated_at
          FROM shop_orders
          WHERE updated_at >= (SELECT MAX(updated_at) FROM order_fact)
             OR NOT EXISTS (SELECT 1 FROM order_fact)
          ON CONFLICT (order_id) DO NOTHING;
      - name: moved the watermark between statements
        message: >-
          The `UPDATE` raises `MAX(updated_at)` before the `INSERT` reads it,
          and new orders fall behind the watermark for good. Read it once.
        sql: |
          UPDATE order_fact AS f
          SET user_id = s.user_id, order_date = s.order_date,
              amount = s.amount, updated_at = s.updated_at
          FROM shop_orders AS s
          WHERE s.order_id = f.order_id
            AND s.updated_at >= (SELECT MAX(updated_at) FROM order_fact);

          INSERT INTO order_fact
          SELECT * FROM shop_orders
          WHERE updated_at >= (SELECT MAX(updated_at) FROM order_fact)
             OR NOT EXISTS (SELECT 1 FROM order_fact)
          ON CONFLICT (order_id) DO NOTHING;
      - name: read the whole source
        message: >-
          This is the full copy that no longer fits in the night. Read only
          from the watermark on.
        sql: |
          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT * FROM shop_orders
          ON CONFLICT (order_id) DO UPDATE
          SET user_id    = excluded.user_id,
              order_date = excluded.order_date,
              amount     = excluded.amount,
              updated_at = excluded.updated_at;
    also_right:
      - |
        MERGE INTO order_fact AS t
        USING (
          SELECT * FROM shop_orders
          WHERE updated_at >= (
            SELECT COALESCE(MAX(updated_at), TIMESTAMP '1900-01-01')
            FROM order_fact
          )
        ) AS s ON s.order_id = t.order_id
        WHEN MATCHED THEN
          UPDATE SET user_id = s.user_id, order_date = s.order_date,
                     amount = s.amount, updated_at = s.updated_at
        WHEN NOT MATCHED THEN
          INSERT VALUES (s.order_id, s.user_id, s.order_date,
                         s.amount, s.updated_at);
      - |
        CREATE TEMP TABLE batch AS
        SELECT * FROM shop_orders AS s
        WHERE NOT EXISTS (
          SELECT 1 FROM order_fact AS f WHERE f.updated_at > s.updated_at
        );

        BEGIN;
        DELETE FROM order_fact
        WHERE order_id IN (SELECT order_id FROM batch);
        INSERT INTO order_fact SELECT * FROM batch;
        COMMIT;
    debrief: |
      `>=` rereads a few rows on every run, and the upsert makes that
      harmless. If the source can commit rows late, start earlier still,
      with a lookback.

      A watermark taken from the target cannot get out of step with it. But
      any write to the target can move it, which matters in the next lab.

  - id: order-fact-backfill-switch
    title: Add a backfill switch
    kind: load
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE shop_orders (
          order_id   INTEGER PRIMARY KEY,
          user_id    INTEGER NOT NULL,
          order_date DATE NOT NULL,
          amount     DECIMAL(10, 2) NOT NULL CHECK (amount >= 0),
          updated_at TIMESTAMP NOT NULL
        );
        CREATE TABLE order_fact (
          order_id   INTEGER PRIMARY KEY,
          user_id    INTEGER NOT NULL,
          order_date DATE NOT NULL,
          amount     DECIMAL(10, 2) NOT NULL CHECK (amount >= 0),
          updated_at TIMESTAMP NOT NULL
        );
        CREATE TABLE fact_watermark (
          id             INTEGER PRIMARY KEY CHECK (id = 1),
          loaded_through TIMESTAMP NOT NULL
        );
        CREATE TABLE run_params (
          id          INTEGER PRIMARY KEY CHECK (id = 1),
          is_backfill BOOLEAN NOT NULL,
          from_date   DATE NOT NULL,
          to_date     DATE NOT NULL,
          CHECK (from_date <= to_date)
        );
      rows:
        shop_orders: |
          order_id,user_id,order_date,amount,updated_at
          201,1,2026-01-20,40.00,2026-01-20 10:00:00
          202,2,2026-01-21,25.00,2026-01-21 16:00:00
          203,1,2026-01-22,40.00,2026-01-26 18:00:00
          204,3,2026-01-26,15.50,2026-01-26 12:00:00
          205,4,2026-01-26,60.00,2026-01-26 12:00:00
          206,5,2026-01-26,12.00,2026-01-26 15:00:00
        order_fact: |
          order_id,user_id,order_date,amount,updated_at
          201,1,2026-01-20,4000.00,2026-01-20 10:00:00
          203,1,2026-01-22,45.00,2026-01-22 09:00:00
          204,3,2026-01-26,15.50,2026-01-26 12:00:00
        fact_watermark: |
          id,loaded_through
          1,2026-01-26 12:00:00
        run_params: |
          id,is_backfill,from_date,to_date
          1,true,2026-01-20,2026-01-22
      assume:
        - |
          SELECT 'run_params is empty' AS problem
          WHERE NOT EXISTS (SELECT 1 FROM run_params)
        - |
          SELECT 'fact_watermark is empty' AS problem
          WHERE NOT EXISTS (SELECT 1 FROM fact_watermark)
        - |
          SELECT f.* FROM order_fact AS f
          JOIN shop_orders AS s ON s.order_id = f.order_id
          WHERE f.updated_at > s.updated_at
      repair: |
        INSERT INTO run_params (id, is_backfill, from_date, to_date)
        SELECT 1, false, DATE '2026-01-20', DATE '2026-01-22'
        WHERE NOT EXISTS (SELECT 1 FROM run_params);

        INSERT INTO fact_watermark (id, loaded_through)
        SELECT 1, COALESCE(
          (SELECT MAX(updated_at) FROM order_fact),
          TIMESTAMP '2026-01-26 12:00:00'
        )
        WHERE NOT EXISTS (SELECT 1 FROM fact_watermark);
    tables: [shop_orders, order_fact, fact_watermark, run_params]
    task: |
      An old bug stored order 201 in cents and lost 202. Both are behind the
      watermark, so the nightly load will never mend them. Please give that
      load a switch, `run_params.is_backfill`. The watermark now lives in
      `fact_watermark`. That table and `run_params` always have one row each.

      **Switch off:**

      - Read the orders whose `updated_at` is at or after `loaded_through`.
        Ignore `from_date` and `to_date`.
      - Move `loaded_through` to the greatest `updated_at` that you read. If
        you read nothing, it stays.

      **Switch on:**

      - Read only the orders whose `order_date` in `shop_orders` is from
        `from_date` to `to_date`, both included, whatever their `updated_at`.
      - Leave the watermark where it is.

      Either way, insert the orders that you read into `order_fact`, or
      overwrite every column, even when `updated_at` is the same. The shop's
      row is never older than ours. Keep all other fact rows, including those
      that the shop no longer has.

      If the job stops after any statement, `order_fact` and `fact_watermark`
      must both be as they were, or both loaded. Write to no other table.
      A second run must change nothing.
    writes:
      order_fact:
        key: order_id
        version: updated_at
      fact_watermark:
        key: id
    atomic: true
    starter: |
      -- The nightly load. It does not look at the switch yet.
      BEGIN;

      INSERT INTO order_fact
        (order_id, user_id, order_date, amount, updated_at)
      SELECT order_id, user_id, order_date, amount, updated_at
      FROM shop_orders
      WHERE updated_at >= (SELECT loaded_through FROM fact_watermark)
      ON CONFLICT (order_id) DO UPDATE
      SET user_id    = excluded.user_id,
          order_date = excluded.order_date,
          amount     = excluded.amount,
          updated_at = excluded.updated_at;

      UPDATE fact_watermark
      SET loaded_through = (SELECT MAX(updated_at) FROM shop_orders)
      WHERE loaded_through < (SELECT MAX(updated_at) FROM shop_orders);

      COMMIT;
    solution: |
      BEGIN;

      INSERT INTO order_fact
        (order_id, user_id, order_date, amount, updated_at)
      SELECT s.order_id, s.user_id, s.order_date, s.amount, s.updated_at
      FROM shop_orders AS s
      CROSS JOIN run_params AS p
      CROSS JOIN fact_watermark AS w
      WHERE CASE
        WHEN p.is_backfill
          THEN s.order_date BETWEEN p.from_date AND p.to_date
        ELSE s.updated_at >= w.loaded_through
      END
      ON CONFLICT (order_id) DO UPDATE
      SET user_id    = excluded.user_id,
          order_date = excluded.order_date,
          amount     = excluded.amount,
          updated_at = excluded.updated_at;

      UPDATE fact_watermark
      SET loaded_through = (SELECT MAX(updated_at) FROM shop_orders)
      WHERE loaded_through < (SELECT MAX(updated_at) FROM shop_orders)
        AND NOT (SELECT is_backfill FROM run_params);

      COMMIT;
    expected:
      order_fact: expected/order-fact-backfill-switch-order_fact.csv
      fact_watermark: expected/order-fact-backfill-switch-fact_watermark.csv
    cases:
      - name: a nightly run with dates left over from a backfill
        rows:
          shop_orders: |
            order_id,user_id,order_date,amount,updated_at
            1,2,2026-01-21,15.00,2026-01-26 12:00:00
            2,1,2026-01-22,20.00,2026-01-26 11:59:59
            3,1,2026-01-23,30.00,2026-01-26 12:00:00
            4,3,2026-01-19,45.00,2026-01-26 14:00:00
            6,3,2026-01-24,55.00,2026-01-25 14:00:00
          order_fact: |
            order_id,user_id,order_date,amount,updated_at
            1,1,2026-01-20,10.00,2026-01-26 12:00:00
            4,1,2026-01-20,40.00,2026-01-20 09:00:00
            5,1,2026-01-22,50.00,2026-01-26 12:00:00
            6,3,2026-01-24,50.00,2026-01-24 14:00:00
          fact_watermark: |
            id,loaded_through
            1,2026-01-26 12:00:00
          run_params: |
            id,is_backfill,from_date,to_date
            1,false,2026-01-22,2026-01-24
      - name: a backfill with orders on and beside both ends
        rows:
          shop_orders: |
            order_id,user_id,order_date,amount,updated_at
            1,2,2026-01-21,15.00,2026-01-26 12:00:00
            2,1,2026-01-22,20.00,2026-01-26 11:59:59
            3,1,2026-01-23,30.00,2026-01-26 12:00:00
            4,3,2026-01-19,45.00,2026-01-26 14:00:00
            6,3,2026-01-24,55.00,2026-01-25 14:00:00
          order_fact: |
            order_id,user_id,order_date,amount,updated_at
            1,1,2026-01-20,10.00,2026-01-26 12:00:00
            4,1,2026-01-20,40.00,2026-01-20 09:00:00
            5,1,2026-01-22,50.00,2026-01-26 12:00:00
            6,3,2026-01-24,50.00,2026-01-24 14:00:00
          fact_watermark: |
            id,loaded_through
            1,2026-01-26 12:00:00
          run_params: |
            id,is_backfill,from_date,to_date
            1,true,2026-01-22,2026-01-23
      - name: a night with nothing to read
        rows:
          shop_orders: |
            order_id,user_id,order_date,amount,updated_at
            1,2,2026-01-21,15.00,2026-01-26 12:00:00
            2,1,2026-01-22,20.00,2026-01-26 11:59:59
            3,1,2026-01-23,30.00,2026-01-26 12:00:00
            4,3,2026-01-19,45.00,2026-01-26 14:00:00
            6,3,2026-01-24,55.00,2026-01-25 14:00:00
          order_fact: |
            order_id,user_id,order_date,amount,updated_at
            1,1,2026-01-20,10.00,2026-01-26 12:00:00
            4,1,2026-01-20,40.00,2026-01-20 09:00:00
            5,1,2026-01-22,50.00,2026-01-26 12:00:00
            6,3,2026-01-24,50.00,2026-01-24 14:00:00
          fact_watermark: |
            id,loaded_through
            1,2026-01-27 02:00:00
          run_params: |
            id,is_backfill,from_date,to_date
            1,false,2026-01-22,2026-01-23
      - name: the newest fact row is gone from the shop
        rows:
          shop_orders: |
            order_id,user_id,order_date,amount,updated_at
            1,1,2026-01-21,15.00,2026-01-26 13:00:00
          order_fact: |
            order_id,user_id,order_date,amount,updated_at
            2,1,2026-01-22,20.00,2026-01-26 18:00:00
          fact_watermark: |
            id,loaded_through
            1,2026-01-26 12:00:00
          run_params: |
            id,is_backfill,from_date,to_date
            1,false,2026-01-22,2026-01-23
    hints:
      - >-
        The upsert stays as it is. The switch decides which rows it reads, and
        whether the watermark moves.
      - >-
        Cross join the two one-row tables, and choose the filter with `CASE
        WHEN is_backfill THEN ... ELSE ... END`.
      - >-
        Add a condition to the `UPDATE` so that it changes no row during a
        backfill.
    mistakes:
      - name: moved the watermark in a backfill
        message: >-
          The watermark jumps past orders outside the range that nobody has
          loaded yet, and the next nightly run skips them for good.
        sql: |
          BEGIN;

          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT s.order_id, s.user_id, s.order_date, s.amount, s.updated_at
          FROM shop_orders AS s
          CROSS JOIN run_params AS p
          CROSS JOIN fact_watermark AS w
          WHERE CASE
            WHEN p.is_backfill
              THEN s.order_date BETWEEN p.from_date AND p.to_date
            ELSE s.updated_at >= w.loaded_through
          END
          ON CONFLICT (order_id) DO UPDATE
          SET user_id    = excluded.user_id,
              order_date = excluded.order_date,
              amount     = excluded.amount,
              updated_at = excluded.updated_at;

          UPDATE fact_watermark
          SET loaded_through = (SELECT MAX(updated_at) FROM shop_orders)
          WHERE loaded_through < (SELECT MAX(updated_at) FROM shop_orders);

          COMMIT;
      - name: kept the watermark filter in a backfill
        message: >-
          The rows that need mending are behind the watermark, so the backfill
          succeeds and leaves them wrong.
        sql: |
          BEGIN;

          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT s.order_id, s.user_id, s.order_date, s.amount, s.updated_at
          FROM shop_orders AS s
          CROSS JOIN run_params AS p
          CROSS JOIN fact_watermark AS w
          WHERE CASE
            WHEN p.is_backfill
              THEN s.order_date BETWEEN p.from_date AND p.to_date
               AND s.updated_at >= w.loaded_through
            ELSE s.updated_at >= w.loaded_through
          END
          ON CONFLICT (order_id) DO UPDATE
          SET user_id    = excluded.user_id,
              order_date = excluded.order_date,
              amount     = excluded.amount,
              updated_at = excluded.updated_at;

          UPDATE fact_watermark
          SET loaded_through = (SELECT MAX(updated_at) FROM shop_orders)
          WHERE loaded_through < (SELECT MAX(updated_at) FROM shop_orders)
            AND NOT (SELECT is_backfill FROM run_params);

          COMMIT;
      - name: overwrote only newer rows
        message: >-
          Our bug did not change the shop's `updated_at`, so a strict version
          guard turns away the very rows that the backfill came to mend.
        sql: |
          BEGIN;

          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT s.order_id, s.user_id, s.order_date, s.amount, s.updated_at
          FROM shop_orders AS s
          CROSS JOIN run_params AS p
          CROSS JOIN fact_watermark AS w
          WHERE CASE
            WHEN p.is_backfill
              THEN s.order_date BETWEEN p.from_date AND p.to_date
            ELSE s.updated_at >= w.loaded_through
          END
          ON CONFLICT (order_id) DO UPDATE
          SET user_id    = excluded.user_id,
              order_date = excluded.order_date,
              amount     = excluded.amount,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > order_fact.updated_at;

          UPDATE fact_watermark
          SET loaded_through = (SELECT MAX(updated_at) FROM shop_orders)
          WHERE loaded_through < (SELECT MAX(updated_at) FROM shop_orders)
            AND NOT (SELECT is_backfill FROM run_params);

          COMMIT;
      - name: left out the last day
        message: >-
          The orders of `to_date` stay wrong, in a range that everyone now
          believes is mended. Both ends are included.
        sql: |
          BEGIN;

          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT s.order_id, s.user_id, s.order_date, s.amount, s.updated_at
          FROM shop_orders AS s
          CROSS JOIN run_params AS p
          CROSS JOIN fact_watermark AS w
          WHERE CASE
            WHEN p.is_backfill
              THEN s.order_date >= p.from_date AND s.order_date < p.to_date
            ELSE s.updated_at >= w.loaded_through
          END
          ON CONFLICT (order_id) DO UPDATE
          SET user_id    = excluded.user_id,
              order_date = excluded.order_date,
              amount     = excluded.amount,
              updated_at = excluded.updated_at;

          UPDATE fact_watermark
          SET loaded_through = (SELECT MAX(updated_at) FROM shop_orders)
          WHERE loaded_through < (SELECT MAX(updated_at) FROM shop_orders)
            AND NOT (SELECT is_backfill FROM run_params);

          COMMIT;
      - name: used no transaction
        message: >-
          A crash between the statements leaves the fact and its watermark out
          of step. Wrap both in `BEGIN` and `COMMIT`.
        sql: |
          INSERT INTO order_fact
            (order_id, user_id, order_date, amount, updated_at)
          SELECT s.order_id, s.user_id, s.order_date, s.amount, s.updated_at
          FROM shop_orders AS s
          CROSS JOIN run_params AS p
          CROSS JOIN fact_watermark AS w
          WHERE CASE
            WHEN p.is_backfill
              THEN s.order_date BETWEEN p.from_date AND p.to_date
            ELSE s.updated_at >= w.loaded_through
          END
          ON CONFLICT (order_id) DO UPDATE
          SET user_id    = excluded.user_id,
              order_date = excluded.order_date,
              amount     = excluded.amount,
              updated_at = excluded.updated_at;

          UPDATE fact_watermark
          SET loaded_through = (SELECT MAX(updated_at) FROM shop_orders)
          WHERE loaded_through < (SELECT MAX(updated_at) FROM shop_orders)
            AND NOT (SELECT is_backfill FROM run_params);
    also_right:
      - |
        CREATE TEMP TABLE batch AS
        SELECT s.*, p.is_backfill FROM shop_orders s, run_params p
        WHERE p.is_backfill
          AND s.order_date >= p.from_date AND s.order_date <= p.to_date
        UNION ALL
        SELECT s.*, false FROM shop_orders s, run_params p, fact_watermark w
        WHERE NOT p.is_backfill AND s.updated_at >= w.loaded_through;

        BEGIN;

        UPDATE fact_watermark
        SET loaded_through = COALESCE(
          (SELECT MAX(updated_at) FROM batch WHERE NOT is_backfill),
          loaded_through
        );

        DELETE FROM order_fact
        WHERE order_id IN (SELECT order_id FROM batch);

        INSERT INTO order_fact
        SELECT order_id, user_id, order_date, amount, updated_at FROM batch;

        COMMIT;
      - |
        BEGIN;

        MERGE INTO order_fact AS t
        USING (
          SELECT o.* FROM shop_orders o, run_params p, fact_watermark w
          WHERE (is_backfill AND order_date BETWEEN from_date AND to_date)
             OR (NOT is_backfill AND updated_at >= loaded_through)
        ) AS s ON s.order_id = t.order_id
        WHEN MATCHED THEN
          UPDATE SET user_id = s.user_id, order_date = s.order_date,
                     amount = s.amount, updated_at = s.updated_at
        WHEN NOT MATCHED THEN
          INSERT VALUES (s.order_id, s.user_id, s.order_date,
                         s.amount, s.updated_at);

        UPDATE fact_watermark
        SET loaded_through = GREATEST(
          loaded_through, (SELECT MAX(updated_at) FROM shop_orders)
        )
        FROM run_params AS p
        WHERE NOT p.is_backfill;

        COMMIT;
    debrief: |
      One statement serves both modes, so a backfill cannot drift from the
      nightly load as a copied script would.

      The backfill loaded order 203, stamped 18:00 on the 26th. A watermark
      taken from `order_fact` would have jumped there, past 205 and 206.
      That is why it now has a table of its own.

      This script reads `shop_orders` twice. If the shop can write in
      between, copy the batch once and take the watermark from the copy.
