format: 1
title: Reliable ETL
position: 5

intro: |
  A load that crashes gets fixed the same morning. The costly ones are
  those that finish, report success and leave a wrong number behind.

  This lesson follows the shop's nightly job from the raw feeds to the
  morning report, and stops wherever it can go wrong quietly.

  ## The job

  1. **Clean.** Turn placeholders into NULL before any arithmetic.
  2. **Check.** Keep errors out, let warnings through, and record
     what was turned away.
  3. **Merge.** Read what is new, get to one row per key, and take
     only newer versions.
  4. **Track.** Spot changes by a hash, and keep the history.
  5. **Commit.** Change related tables together or not at all.
  6. **Report.** Pivot the totals and show the trend.

  ## Three questions

  Ask them of every statement that you write:

  - What does it do with a **NULL**?
  - What if it **runs twice**?
  - What if the job **stops** right after it?

  ## The labs

  Five labs ask for a query and four for a load. Most starters are
  code that is "in production": run one first, and look for what it
  gets wrong.

  Write PostgreSQL. Answers are also tried on rows that you cannot
  see, and loads are run twice. The task states every rule that you
  need.

dataset:
  engine: postgres
  schema: |
    -- The supplier's product report, placeholders and all.
    CREATE TABLE product_feed (
      product_id INTEGER PRIMARY KEY,
      category   TEXT
        CHECK (category IN ('coffee', 'tea', 'mugs', 'N/A', '')),
      units      INTEGER CHECK (units >= -1),
      revenue    DECIMAL(10, 2) CHECK (revenue >= 0),
      retired_on DATE CHECK (
        retired_on = DATE '1900-01-01'
        OR retired_on >= DATE '2000-01-01'
      )
    );

    -- Order lines as the tills sent them, unchecked.
    CREATE TABLE raw_lines (
      line_id     INTEGER PRIMARY KEY,
      order_id    INTEGER,
      customer_id INTEGER,
      quantity    INTEGER,
      unit_price  DECIMAL(8, 2)
    );

    -- The lines that passed the checks.
    CREATE TABLE fact_lines (
      line_id     INTEGER PRIMARY KEY,
      order_id    INTEGER NOT NULL,
      customer_id INTEGER,
      quantity    INTEGER NOT NULL CHECK (quantity > 0),
      unit_price  DECIMAL(8, 2) NOT NULL CHECK (unit_price >= 0)
    );

    -- The lines that did not, and why.
    CREATE SEQUENCE line_error_ids START 100;
    CREATE TABLE line_errors (
      error_id INTEGER PRIMARY KEY DEFAULT nextval('line_error_ids'),
      line_id  INTEGER NOT NULL,
      reason   TEXT NOT NULL
        CHECK (reason IN ('no_order', 'bad_quantity', 'bad_price'))
    );

    -- A negative amount is a refund.
    CREATE TABLE till_payments (
      payment_id INTEGER PRIMARY KEY,
      paid_on    DATE NOT NULL,
      method     TEXT
        CHECK (method IN ('card', 'cash', 'voucher', 'transfer')),
      status     TEXT NOT NULL CHECK (status IN ('settled', 'failed')),
      amount     DECIMAL(10, 2) NOT NULL
    );

    -- One row for each day on which the shop was open.
    CREATE TABLE daily_units (
      sales_date DATE PRIMARY KEY,
      units      INTEGER NOT NULL CHECK (units >= 0)
    );
  rows:
    product_feed: |
      product_id,category,units,revenue,retired_on
      1,coffee,12,114.00,1900-01-01
      2,tea,3,10.00,1900-01-01
      3,N/A,-1,45.00,1900-01-01
      4,"",2,,
      5,,0,0.00,2026-01-15
    raw_lines: |
      line_id,order_id,customer_id,quantity,unit_price
      1,501,11,2,9.50
      2,501,11,1,0.00
      3,502,,3,4.00
      4,,12,1,9.50
      5,503,13,0,4.00
      6,504,14,240,4.00
      7,505,,1,
    fact_lines: |
      line_id,order_id,customer_id,quantity,unit_price
      1,501,11,2,9.50
    line_errors: |
      error_id,line_id,reason
      1,3,bad_price
      2,4,no_order
    till_payments: |
      payment_id,paid_on,method,status,amount
      1,2026-01-23,card,settled,40.00
      2,2026-01-23,cash,settled,12.50
      3,2026-01-23,card,failed,99.00
      4,2026-01-24,card,settled,25.00
      5,2026-01-24,card,settled,-10.00
      6,2026-01-24,voucher,settled,20.00
      7,2026-01-24,,settled,5.00
      8,2026-01-26,card,failed,30.00
    daily_units: |
      sales_date,units
      2025-12-30,30
      2025-12-31,50
      2026-01-02,10
      2026-01-03,40
      2026-01-05,20
      2026-01-06,40
      2026-01-07,20
      2026-01-08,65
  assume:
    - |
      -- The log names a line at most once for each reason.
      SELECT e.* FROM line_errors AS e
      WHERE EXISTS (
        SELECT 1 FROM line_errors AS earlier
        WHERE earlier.line_id = e.line_id
          AND earlier.reason = e.reason
          AND earlier.error_id < e.error_id
      )

examples:
  - title: A sentinel is not a number
    text: |
      A **sentinel** is an ordinary value that stands for "not known".
      This feed sends -1 for units that nobody counted, and `AVG` takes it
      at its word.

      `NULLIF(x, -1)` turns it into NULL, which aggregates skip. The same
      function makes a division safe: dividing by NULL gives NULL, where
      dividing by zero stops the query.
    sql: |
      SELECT ROUND(AVG(units), 2) AS as_sent,
             ROUND(AVG(NULLIF(units, -1)), 2) AS cleaned
      FROM product_feed;

      SELECT product_id, units, revenue,
             ROUND(revenue / NULLIF(units, 0), 2) AS per_unit
      FROM product_feed
      WHERE units >= 0
      ORDER BY product_id;

  - title: The row that is neither good nor bad
    text: |
      Split seven lines with a test and its opposite, and you get six. Line
      7 has no price, so both tests give NULL, and `WHERE` keeps a row only
      when its test is true.

      `CASE` gives every row exactly one answer. Name the good rows and
      let `ELSE` take the rest.
    sql: |
      SELECT COUNT(*) AS lines_read,
             COUNT(*) FILTER (WHERE unit_price >= 0) AS good,
             COUNT(*) FILTER (WHERE NOT (unit_price >= 0)) AS bad
      FROM raw_lines;

      SELECT line_id, unit_price,
             CASE WHEN unit_price >= 0 THEN 'good' ELSE 'bad' END AS price
      FROM raw_lines
      ORDER BY line_id;

  - title: What goes into a hash
    text: |
      Equal text gives equal hashes, so look at the text. These are four
      different addresses.

      - `glued` cannot tell 1 and 12 from 11 and 2, and one NULL wipes it
        out.
      - `skipped` leaves NULLs out, so a value can change columns unseen.
      - `marked` has a separator and a stand-in for NULL. It alone gives
        four different strings.
    sql: |
      SELECT house, flat,
             house || flat AS glued,
             CONCAT_WS('|', house, flat) AS skipped,
             COALESCE(house, '<null>') || '|' ||
               COALESCE(flat, '<null>') AS marked
      FROM (
        VALUES (1, '1', '12'), (2, '11', '2'),
               (3, '7', NULL), (4, NULL, '7')
      ) AS address (n, house, flat)
      ORDER BY n;

  - title: Two tables, one transaction
    text: |
      This loads line 6 and logs line 5, then rolls back, as the database
      would after a crash. Both counts go up together and come down
      together.

      Until a `COMMIT`, no other connection sees either change.
    sql: |
      BEGIN;

      INSERT INTO fact_lines SELECT * FROM raw_lines WHERE line_id = 6;
      INSERT INTO line_errors (line_id, reason) VALUES (5, 'bad_quantity');

      SELECT (SELECT COUNT(*) FROM fact_lines) AS loaded,
             (SELECT COUNT(*) FROM line_errors) AS logged;

      ROLLBACK;

      SELECT (SELECT COUNT(*) FROM fact_lines) AS loaded,
             (SELECT COUNT(*) FROM line_errors) AS logged;

  - title: Rows into columns
    text: |
      To **pivot**, group by what labels the rows, and give each column an
      aggregate with its own condition.

      `CASE` and `FILTER` both do that. They differ on a day with nothing
      to add: `ELSE 0` gives 0, and `FILTER` gives NULL.
    sql: |
      SELECT paid_on,
             SUM(CASE WHEN status = 'failed' THEN amount ELSE 0 END)
               AS failed_by_case,
             SUM(amount) FILTER (WHERE status = 'failed')
               AS failed_by_filter
      FROM till_payments
      GROUP BY paid_on
      ORDER BY paid_on;

  - title: Rows are not days
    text: |
      The shop was shut on 1 and 4 January, and those days have no row.
      `LAG` and `ROWS` count rows, so they step over the gaps. `RANGE`
      measures the dates themselves.

      Compare the two sums on the 2nd and the 5th. Neither is wrong, but
      a report has to say which it means.
    sql: |
      SELECT sales_date, units,
             LAG(sales_date) OVER (ORDER BY sales_date) AS row_before,
             SUM(units) OVER (
               ORDER BY sales_date ROWS 1 PRECEDING
             ) AS two_rows,
             SUM(units) OVER (
               ORDER BY sales_date RANGE INTERVAL '1 day' PRECEDING
             ) AS two_days
      FROM daily_units
      ORDER BY sales_date;

labs:
  - id: sentinels-and-safe-division
    title: Clean sentinels and divide safely
    tables: [product_feed]
    task: |
      The dashboard says that product 3 sells for -45.00 and was retired
      in 1900. The supplier's feed is full of placeholders. Can you clean
      it?

      Return one row for each row of `product_feed`, in any order:

      - `product_id`
      - `category`: `unknown` if it is NULL, empty or `N/A`.
      - `units`: -1 means "not counted" and becomes NULL. A NULL stays
        NULL, and 0 is a real count.
      - `revenue`: 0 if it is NULL.
      - `retired_on`: 1900-01-01 means "still on sale" and becomes NULL.
        A NULL stays NULL.
      - `avg_price`: the cleaned revenue divided by the cleaned units,
        rounded to 2 decimals. It is NULL when those units are NULL or 0.
    key: product_id
    starter: |
      -- What the dashboard runs today.
      SELECT product_id,
             COALESCE(category, 'unknown') AS category,
             units, revenue, retired_on,
             ROUND(revenue / NULLIF(units, 0), 2) AS avg_price
      FROM product_feed;
    solution: |
      WITH cleaned AS (
        SELECT product_id,
               COALESCE(NULLIF(NULLIF(category, ''), 'N/A'), 'unknown')
                 AS category,
               NULLIF(units, -1) AS units,
               COALESCE(revenue, 0) AS revenue,
               NULLIF(retired_on, DATE '1900-01-01') AS retired_on
        FROM product_feed
      )
      SELECT product_id, category, units, revenue, retired_on,
             ROUND(revenue / NULLIF(units, 0), 2) AS avg_price
      FROM cleaned;
    expected: expected/sentinels-and-safe-division.csv
    cases:
      - name: every placeholder, and its neighbours
        rows:
          product_feed: |
            product_id,category,units,revenue,retired_on
            1,mugs,0,8.00,2000-01-01
            2,N/A,1,0.01,
            3,"",,5.00,1900-01-01
            4,,-1,,2026-01-26
            5,tea,7,100.00,
    hints:
      - >-
        `NULLIF(x, placeholder)` turns a placeholder into NULL, and
        `COALESCE(x, default)` turns NULL into a default. They nest.
      - >-
        Clean the columns in a CTE and divide outside it. Within one
        `SELECT`, `units` still means the raw column.
      - >-
        Divide by `NULLIF(units, 0)`, and leave the NULL that comes out.
    mistakes:
      - name: divided by the raw units
        message: >-
          The -1 is gone from `units` but still in the division, so an
          uncounted product gets a negative price.
        sql: |
          WITH cleaned AS (
            SELECT product_id,
                   COALESCE(NULLIF(NULLIF(category, ''), 'N/A'), 'unknown')
                     AS category,
                   NULLIF(units, -1) AS units, units AS raw_units,
                   COALESCE(revenue, 0) AS revenue,
                   NULLIF(retired_on, DATE '1900-01-01') AS retired_on
            FROM product_feed
          )
          SELECT product_id, category, units, revenue, retired_on,
                 ROUND(revenue / NULLIF(raw_units, 0), 2) AS avg_price
          FROM cleaned;
      - name: defaulted only the NULL category
        message: >-
          `COALESCE` sees only NULL. An empty string and `N/A` get through,
          and reports show three groups for one unknown.
        sql: |
          WITH cleaned AS (
            SELECT product_id,
                   COALESCE(category, 'unknown')
                     AS category,
                   NULLIF(units, -1) AS units,
                   COALESCE(revenue, 0) AS revenue,
                   NULLIF(retired_on, DATE '1900-01-01') AS retired_on
            FROM product_feed
          )
          SELECT product_id, category, units, revenue, retired_on,
                 ROUND(revenue / NULLIF(units, 0), 2) AS avg_price
          FROM cleaned;
      - name: turned an unknown price into 0
        message: >-
          A price of 0 says that we gave the product away, and it drags down
          every average. Leave an unknown price NULL.
        sql: |
          WITH cleaned AS (
            SELECT product_id,
                   COALESCE(NULLIF(NULLIF(category, ''), 'N/A'), 'unknown')
                     AS category,
                   NULLIF(units, -1) AS units,
                   COALESCE(revenue, 0) AS revenue,
                   NULLIF(retired_on, DATE '1900-01-01') AS retired_on
            FROM product_feed
          )
          SELECT product_id, category, units, revenue, retired_on,
                 COALESCE(ROUND(revenue / NULLIF(units, 0), 2), 0)
                   AS avg_price
          FROM cleaned;
      - name: treated zero units as unknown
        message: >-
          A count of 0 is a fact. Made NULL, it hides the product from the
          list of things that do not sell.
        sql: |
          WITH cleaned AS (
            SELECT product_id,
                   COALESCE(NULLIF(NULLIF(category, ''), 'N/A'), 'unknown')
                     AS category,
                   CASE WHEN units > 0 THEN units END AS units,
                   COALESCE(revenue, 0) AS revenue,
                   NULLIF(retired_on, DATE '1900-01-01') AS retired_on
            FROM product_feed
          )
          SELECT product_id, category, units, revenue, retired_on,
                 ROUND(revenue / NULLIF(units, 0), 2) AS avg_price
          FROM cleaned;
    also_right:
      - |
        SELECT product_id,
               CASE WHEN category IS NULL OR category IN ('', 'N/A')
                    THEN 'unknown' ELSE category END AS category,
               CASE WHEN units >= 0 THEN units END AS units,
               CASE WHEN revenue IS NULL THEN 0 ELSE revenue END AS revenue,
               CASE WHEN retired_on > DATE '1900-01-01'
                    THEN retired_on END AS retired_on,
               CASE WHEN units > 0
                    THEN ROUND(COALESCE(revenue, 0) / units, 2)
               END AS avg_price
        FROM product_feed;
      - |
        SELECT f.product_id,
               COALESCE(named.category, 'unknown') AS category,
               NULLIF(f.units, -1) AS units,
               COALESCE(f.revenue, 0) AS revenue,
               NULLIF(f.retired_on, DATE '1900-01-01') AS retired_on,
               ROUND(COALESCE(sold.revenue, 0) * 1.0 / sold.units, 2)
                 AS avg_price
        FROM product_feed AS f
        LEFT JOIN product_feed AS named
          ON named.product_id = f.product_id
         AND named.category NOT IN ('', 'N/A')
        LEFT JOIN product_feed AS sold
          ON sold.product_id = f.product_id AND sold.units > 0;
    debrief: |
      Clean first, then calculate. A sentinel that reaches the arithmetic
      comes out as a number that nobody can recognise as a placeholder.

      A default is a claim about the business. Here no revenue means that
      nothing was earned, so 0 is true. No count does not mean that nothing
      was sold, so it stays NULL.

  - id: errors-and-warnings
    title: Drop errors, keep warnings
    tables: [raw_lines]
    task: |
      Our quality check throws out every line that looks odd, and finance
      is missing real sales. Please drop only the errors, and flag the
      rest.

      A row of `raw_lines` is an **error** if any of these holds:

      - `order_id` is NULL.
      - `quantity` is NULL, zero or negative.
      - `unit_price` is NULL or negative.

      Leave errors out, even if a warning fits them too. For every other
      line return `line_id` and `quality_flag`, in any order. The flag is
      the first of these that fits:

      1. `free_item`: the price is 0.
      2. `bulk`: the quantity is over 100.
      3. `no_customer`: `customer_id` is NULL.
      4. `ok`: none of the above.
    key: line_id
    starter: |
      -- Today's check: only spotless lines get through.
      SELECT line_id, 'ok' AS quality_flag
      FROM raw_lines
      WHERE order_id IS NOT NULL
        AND customer_id IS NOT NULL
        AND quantity BETWEEN 1 AND 100
        AND unit_price > 0;
    solution: |
      SELECT line_id,
             CASE
               WHEN unit_price = 0 THEN 'free_item'
               WHEN quantity > 100 THEN 'bulk'
               WHEN customer_id IS NULL THEN 'no_customer'
               ELSE 'ok'
             END AS quality_flag
      FROM raw_lines
      WHERE order_id IS NOT NULL
        AND quantity > 0
        AND unit_price >= 0;
    expected: expected/errors-and-warnings.csv
    cases:
      - name: several warnings, and the limits
        rows:
          raw_lines: |
            line_id,order_id,customer_id,quantity,unit_price
            1,501,,101,0.00
            2,501,,101,0.01
            3,502,11,100,1.00
            4,502,11,1,-0.01
            5,503,11,,0.00
            6,,,101,0.00
            7,503,11,-1,2.00
      - name: an id of 0 is not missing
        rows:
          raw_lines: |
            line_id,order_id,customer_id,quantity,unit_price
            1,501,0,1,2.00
            2,0,11,1,2.00
    hints:
      - >-
        Errors decide which rows come out, so they belong in `WHERE`.
        Warnings decide a value, so they belong in a `CASE`.
      - >-
        Say what a usable line is. `quantity > 0` also rejects NULL, which
        a test for `quantity <= 0` does not notice.
      - >-
        `CASE` stops at the first true `WHEN`, so write the warnings in
        the order of the task.
    mistakes:
      - name: dropped the warnings too
        message: >-
          A gift, a bulk order and a guest's purchase are real sales.
          Without them the warehouse falls short of the tills.
        sql: |
          SELECT line_id,
                 CASE
                   WHEN unit_price = 0 THEN 'free_item'
                   WHEN quantity > 100 THEN 'bulk'
                   WHEN customer_id IS NULL THEN 'no_customer'
                   ELSE 'ok'
                 END AS quality_flag
          FROM raw_lines
          WHERE order_id IS NOT NULL
            AND customer_id IS NOT NULL
            AND quantity BETWEEN 1 AND 100
            AND unit_price > 0;
      - name: let NULLs pass the error checks
        message: >-
          `NULL <= 0` is not true, so a line with no quantity or price is
          not caught. It is counted as a sale and adds nothing to revenue.
        sql: |
          SELECT line_id,
                 CASE
                   WHEN unit_price = 0 THEN 'free_item'
                   WHEN quantity > 100 THEN 'bulk'
                   WHEN customer_id IS NULL THEN 'no_customer'
                   ELSE 'ok'
                 END AS quality_flag
          FROM raw_lines
          WHERE CASE
                  WHEN order_id IS NULL OR quantity <= 0 OR unit_price < 0
                  THEN 'error' ELSE 'usable'
                END = 'usable';
      - name: checked the warnings in another order
        message: >-
          A line with two warnings gets the lesser one, so 240 free items
          can hide behind a missing customer.
        sql: |
          SELECT line_id,
                 CASE
                   WHEN customer_id IS NULL THEN 'no_customer'
                   WHEN unit_price = 0 THEN 'free_item'
                   WHEN quantity > 100 THEN 'bulk'
                   ELSE 'ok'
                 END AS quality_flag
          FROM raw_lines
          WHERE order_id IS NOT NULL
            AND quantity > 0
            AND unit_price >= 0;
      - name: flagged exactly 100 as bulk
        message: >-
          The rule is over 100. Each order for a round hundred would be sent
          for a review that it does not need.
        sql: |
          SELECT line_id,
                 CASE
                   WHEN unit_price = 0 THEN 'free_item'
                   WHEN quantity >= 100 THEN 'bulk'
                   WHEN customer_id IS NULL THEN 'no_customer'
                   ELSE 'ok'
                 END AS quality_flag
          FROM raw_lines
          WHERE order_id IS NOT NULL
            AND quantity > 0
            AND unit_price >= 0;
    also_right:
      - |
        WITH flagged AS (
          SELECT line_id,
                 CASE
                   WHEN order_id IS NULL
                     OR COALESCE(quantity, 0) < 1
                     OR COALESCE(unit_price, -1) < 0 THEN 'error'
                   WHEN unit_price = 0 THEN 'free_item'
                   WHEN quantity >= 101 THEN 'bulk'
                   WHEN customer_id IS NULL THEN 'no_customer'
                   ELSE 'ok'
                 END AS quality_flag
          FROM raw_lines
        )
        SELECT * FROM flagged WHERE quality_flag <> 'error';
      - |
        SELECT DISTINCT ON (r.line_id) r.line_id, f.quality_flag
        FROM raw_lines AS r
        CROSS JOIN LATERAL (
          VALUES (1, 'free_item', r.unit_price = 0),
                 (2, 'bulk', r.quantity > 100),
                 (3, 'no_customer', r.customer_id IS NULL),
                 (4, 'ok', true)
        ) AS f (priority, quality_flag, fits)
        WHERE f.fits
          AND NOT (r.order_id IS NULL OR r.quantity <= 0 OR r.unit_price < 0)
        ORDER BY r.line_id, f.priority;
    debrief: |
      An error is a row that the warehouse cannot use. A warning is a row
      that somebody should look at. Treat both as errors and the totals
      are short; treat both as warnings and the totals are nonsense.

      The dropped lines have still vanished without a trace. The next lab
      gives them somewhere to go.

  - id: load-with-error-log
    title: Load the good, log the bad
    kind: load
    tables: [raw_lines, fact_lines, line_errors]
    task: |
      Support works from `line_errors`. They say that it repeats itself
      after every retry, and that some rejected lines never show up in it.
      Please fix the load.

      A row of `raw_lines` is invalid for the first of these reasons that
      fits, and valid if none does:

      1. `no_order`: `order_id` is NULL.
      2. `bad_quantity`: `quantity` is NULL, zero or negative.
      3. `bad_price`: `unit_price` is NULL or negative.

      **Copy each valid line** to `fact_lines`, unless its `line_id` is
      there already. That includes a line that was rejected once and has
      been corrected.

      **Log each invalid line** in `line_errors`, as its `line_id` and
      that one `reason`, unless the same pair is there already. Do so even
      if an earlier copy of the line was loaded. `error_id` fills itself.

      Never change or remove a stored row, and leave `raw_lines` alone.
      If the job stops after any statement, both tables must be loaded or
      neither. A second run must change nothing.
    writes:
      fact_lines:
        key: line_id
      line_errors:
        key: [line_id, reason]
        surrogate: error_id
    atomic: true
    starter: |
      -- The load as it runs today.
      INSERT INTO fact_lines
        (line_id, order_id, customer_id, quantity, unit_price)
      SELECT line_id, order_id, customer_id, quantity, unit_price
      FROM raw_lines
      WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0
      ON CONFLICT (line_id) DO NOTHING;

      INSERT INTO line_errors (line_id, reason)
      SELECT c.line_id, c.reason
      FROM (
        SELECT line_id,
               CASE
                 WHEN order_id IS NULL THEN 'no_order'
                 WHEN quantity <= 0 THEN 'bad_quantity'
                 WHEN unit_price < 0 THEN 'bad_price'
               END AS reason
        FROM raw_lines
      ) AS c
      WHERE c.reason IS NOT NULL;
    solution: |
      BEGIN;

      INSERT INTO fact_lines
        (line_id, order_id, customer_id, quantity, unit_price)
      SELECT line_id, order_id, customer_id, quantity, unit_price
      FROM raw_lines
      WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0
      ON CONFLICT (line_id) DO NOTHING;

      INSERT INTO line_errors (line_id, reason)
      SELECT c.line_id, c.reason
      FROM (
        SELECT line_id,
               CASE
                 WHEN order_id IS NULL THEN 'no_order'
                 WHEN quantity IS NULL OR quantity <= 0 THEN 'bad_quantity'
                 WHEN unit_price IS NULL OR unit_price < 0 THEN 'bad_price'
               END AS reason
        FROM raw_lines
      ) AS c
      WHERE c.reason IS NOT NULL
        AND NOT EXISTS (
          SELECT 1 FROM line_errors AS e
          WHERE e.line_id = c.line_id AND e.reason = c.reason
        );

      COMMIT;
    expected:
      fact_lines: expected/load-with-error-log-fact_lines.csv
      line_errors: expected/load-with-error-log-line_errors.csv
    cases:
      - name: lines that are sent again, changed
        rows:
          raw_lines: |
            line_id,order_id,customer_id,quantity,unit_price
            1,501,11,5,9.50
            2,501,11,0,-1.00
            3,502,12,1,-0.01
            4,,12,,
            5,503,13,,2.00
            6,503,,1,0.00
          fact_lines: |
            line_id,order_id,customer_id,quantity,unit_price
            1,501,11,2,9.50
            2,501,11,1,4.00
          line_errors: |
            error_id,line_id,reason
            1,3,no_order
            2,6,bad_price
            3,9,bad_quantity
    hints:
      - >-
        Run the starter and follow lines 4 and 7. One is logged twice, and
        the other ends up in neither table.
      - >-
        Test for NULL in so many words in the `CASE`. The log has no
        unique key to conflict with, so guard its insert with `NOT
        EXISTS`.
      - >-
        Match the log on both `line_id` and `reason`, and put the two
        inserts between `BEGIN` and `COMMIT`.
    mistakes:
      - name: appended to the log on every run
        message: >-
          Each retry logs the same lines again. The error count then
          measures retries, and support chases one line several times.
        sql: |
          BEGIN;

          INSERT INTO fact_lines
            (line_id, order_id, customer_id, quantity, unit_price)
          SELECT line_id, order_id, customer_id, quantity, unit_price
          FROM raw_lines
          WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0
          ON CONFLICT (line_id) DO NOTHING;

          INSERT INTO line_errors (line_id, reason)
          SELECT c.line_id, c.reason
          FROM (
            SELECT line_id,
                   CASE
                     WHEN order_id IS NULL THEN 'no_order'
                     WHEN quantity IS NULL OR quantity <= 0 THEN 'bad_quantity'
                     WHEN unit_price IS NULL OR unit_price < 0 THEN 'bad_price'
                   END AS reason
            FROM raw_lines
          ) AS c
          WHERE c.reason IS NOT NULL;

          COMMIT;
      - name: lost the lines with NULLs
        message: >-
          A NULL quantity or price fails the test for valid and the test for
          invalid. The line is in neither table, and nobody looks for it.
        sql: |
          BEGIN;

          INSERT INTO fact_lines
            (line_id, order_id, customer_id, quantity, unit_price)
          SELECT line_id, order_id, customer_id, quantity, unit_price
          FROM raw_lines
          WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0
          ON CONFLICT (line_id) DO NOTHING;

          INSERT INTO line_errors (line_id, reason)
          SELECT c.line_id, c.reason
          FROM (
            SELECT line_id,
                   CASE
                     WHEN order_id IS NULL THEN 'no_order'
                     WHEN quantity <= 0 THEN 'bad_quantity'
                     WHEN unit_price < 0 THEN 'bad_price'
                   END AS reason
            FROM raw_lines
          ) AS c
          WHERE c.reason IS NOT NULL
            AND NOT EXISTS (
              SELECT 1 FROM line_errors AS e
              WHERE e.line_id = c.line_id AND e.reason = c.reason
            );

          COMMIT;
      - name: matched the log on the line alone
        message: >-
          A line that comes back with a different fault is not logged again,
          so support sees only the problem that they already fixed.
        sql: |
          BEGIN;

          INSERT INTO fact_lines
            (line_id, order_id, customer_id, quantity, unit_price)
          SELECT line_id, order_id, customer_id, quantity, unit_price
          FROM raw_lines
          WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0
          ON CONFLICT (line_id) DO NOTHING;

          INSERT INTO line_errors (line_id, reason)
          SELECT c.line_id, c.reason
          FROM (
            SELECT line_id,
                   CASE
                     WHEN order_id IS NULL THEN 'no_order'
                     WHEN quantity IS NULL OR quantity <= 0 THEN 'bad_quantity'
                     WHEN unit_price IS NULL OR unit_price < 0 THEN 'bad_price'
                   END AS reason
            FROM raw_lines
          ) AS c
          WHERE c.reason IS NOT NULL
            AND NOT EXISTS (
              SELECT 1 FROM line_errors AS e
              WHERE e.line_id = c.line_id
            );

          COMMIT;
      - name: used no transaction
        message: >-
          A crash between the inserts leaves a batch that looks loaded and
          free of errors. Wrap both in `BEGIN` and `COMMIT`.
        sql: |
          INSERT INTO fact_lines
            (line_id, order_id, customer_id, quantity, unit_price)
          SELECT line_id, order_id, customer_id, quantity, unit_price
          FROM raw_lines
          WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0
          ON CONFLICT (line_id) DO NOTHING;

          INSERT INTO line_errors (line_id, reason)
          SELECT c.line_id, c.reason
          FROM (
            SELECT line_id,
                   CASE
                     WHEN order_id IS NULL THEN 'no_order'
                     WHEN quantity IS NULL OR quantity <= 0 THEN 'bad_quantity'
                     WHEN unit_price IS NULL OR unit_price < 0 THEN 'bad_price'
                   END AS reason
            FROM raw_lines
          ) AS c
          WHERE c.reason IS NOT NULL
            AND NOT EXISTS (
              SELECT 1 FROM line_errors AS e
              WHERE e.line_id = c.line_id AND e.reason = c.reason
            );
      - name: kept corrected lines out
        message: >-
          The log is a history, not a block list. A line that was rejected
          once could never be loaded, however well it was corrected.
        sql: |
          BEGIN;

          INSERT INTO fact_lines
            (line_id, order_id, customer_id, quantity, unit_price)
          SELECT line_id, order_id, customer_id, quantity, unit_price
          FROM raw_lines
          WHERE order_id IS NOT NULL AND quantity > 0 AND unit_price >= 0
            AND line_id NOT IN (SELECT line_id FROM line_errors)
          ON CONFLICT (line_id) DO NOTHING;

          INSERT INTO line_errors (line_id, reason)
          SELECT c.line_id, c.reason
          FROM (
            SELECT line_id,
                   CASE
                     WHEN order_id IS NULL THEN 'no_order'
                     WHEN quantity IS NULL OR quantity <= 0 THEN 'bad_quantity'
                     WHEN unit_price IS NULL OR unit_price < 0 THEN 'bad_price'
                   END AS reason
            FROM raw_lines
          ) AS c
          WHERE c.reason IS NOT NULL
            AND NOT EXISTS (
              SELECT 1 FROM line_errors AS e
              WHERE e.line_id = c.line_id AND e.reason = c.reason
            );

          COMMIT;
    also_right:
      - |
        CREATE TEMP TABLE checked AS
        SELECT *,
               CASE
                 WHEN order_id IS NULL THEN 'no_order'
                 WHEN COALESCE(quantity, 0) < 1 THEN 'bad_quantity'
                 WHEN COALESCE(unit_price, -1) < 0 THEN 'bad_price'
                 ELSE 'valid'
               END AS reason
        FROM raw_lines;

        BEGIN;

        INSERT INTO line_errors (line_id, reason)
        SELECT line_id, reason FROM checked WHERE reason <> 'valid'
        EXCEPT
        SELECT line_id, reason FROM line_errors;

        INSERT INTO fact_lines
        SELECT line_id, order_id, customer_id, quantity, unit_price
        FROM checked
        WHERE reason = 'valid'
          AND line_id NOT IN (SELECT line_id FROM fact_lines);

        COMMIT;
      - |
        BEGIN;

        MERGE INTO fact_lines AS f
        USING raw_lines AS r ON r.line_id = f.line_id
        WHEN NOT MATCHED AND r.order_id IS NOT NULL
          AND r.quantity >= 1 AND r.unit_price >= 0 THEN
          INSERT VALUES (r.line_id, r.order_id, r.customer_id,
                         r.quantity, r.unit_price);

        MERGE INTO line_errors AS e
        USING (
          SELECT line_id, 'no_order' AS reason FROM raw_lines
          WHERE order_id IS NULL
          UNION ALL
          SELECT line_id, 'bad_quantity' FROM raw_lines
          WHERE order_id IS NOT NULL AND (quantity > 0) IS NOT TRUE
          UNION ALL
          SELECT line_id, 'bad_price' FROM raw_lines
          WHERE order_id IS NOT NULL AND quantity > 0
            AND (unit_price >= 0) IS NOT TRUE
        ) AS b ON b.line_id = e.line_id AND b.reason = e.reason
        WHEN NOT MATCHED THEN
          INSERT (line_id, reason) VALUES (b.line_id, b.reason);

        COMMIT;
    debrief: |
      Every line that was read can now be found in one table or the other.
      Check that after each run: it is the cheapest way to catch a rule
      that forgot about NULL.

      An error log is a load too, and needs a key as much as the facts do.
      In a table of your own, declare `UNIQUE (line_id, reason)`, so that
      two jobs running at once cannot both add the same entry.

  - id: incremental-stock-merge
    title: Dedupe an increment and merge it
    kind: load
    dataset:
      engine: postgres
      schema: |
        -- Every count that the stores have sent. Rows are only added.
        CREATE TABLE stock_feed (
          load_seq   INTEGER PRIMARY KEY,
          store_id   INTEGER NOT NULL,
          product_id INTEGER NOT NULL,
          on_hand    INTEGER CHECK (on_hand >= 0),
          counted_at TIMESTAMP NOT NULL,  -- when the shelf was counted
          loaded_at  TIMESTAMP NOT NULL   -- when the row reached us
        );
        CREATE TABLE dw_stock (
          store_id   INTEGER NOT NULL,
          product_id INTEGER NOT NULL,
          on_hand    INTEGER CHECK (on_hand >= 0),
          counted_at TIMESTAMP NOT NULL,
          PRIMARY KEY (store_id, product_id)
        );
        CREATE TABLE run_params (
          id        INTEGER PRIMARY KEY CHECK (id = 1),
          watermark TIMESTAMP NOT NULL
        );
      rows:
        stock_feed: |
          load_seq,store_id,product_id,on_hand,counted_at,loaded_at
          1,1,9,3,2026-01-20 18:00:00,2026-01-20 19:00:00
          2,1,1,35,2026-01-26 18:00:00,2026-01-26 19:00:00
          3,1,1,38,2026-01-26 12:00:00,2026-01-26 20:00:00
          4,2,1,12,2026-01-25 18:00:00,2026-01-26 21:00:00
          5,1,2,20,2026-01-24 18:00:00,2026-01-26 22:00:00
          6,2,2,80,2026-01-26 18:00:00,2026-01-26 23:00:00
          7,2,2,8,2026-01-26 18:00:00,2026-01-27 01:00:00
        dw_stock: |
          store_id,product_id,on_hand,counted_at
          1,1,40,2026-01-25 18:00:00
          1,2,15,2026-01-25 18:00:00
          2,1,16,2026-01-24 18:00:00
        run_params: |
          id,watermark
          1,2026-01-26 02:00:00
      assume:
        - |
          SELECT 'run_params is empty' AS problem
          WHERE NOT EXISTS (SELECT 1 FROM run_params)
      repair: |
        INSERT INTO run_params (id, watermark)
        SELECT 1, COALESCE(MIN(loaded_at), TIMESTAMP '2026-01-26 02:00:00')
        FROM stock_feed
        ON CONFLICT (id) DO NOTHING;
    tables: [stock_feed, dw_stock, run_params]
    task: |
      Store 2 was offline, and the count that it sent a day late never
      reached `dw_stock`. Store 1 shows its noon count instead of the
      evening one. Please repair the nightly `MERGE`.

      1. **Read** the rows of `stock_feed` whose `loaded_at` is strictly
         after the `watermark` in the one row of `run_params`. Ignore all
         others, even for stock that we do not have.
      2. **Dedupe** what you read. For each `store_id` and `product_id`,
         keep the latest `counted_at`. The higher `load_seq` wins a tie.
      3. **Merge** into `dw_stock`. Insert a new pair. Update `on_hand`
         and `counted_at` of a stored pair only if the count is strictly
         later than the stored one.

      A NULL `on_hand` means that the count failed. Load it like any other
      value.

      Delete nothing, and leave the watermark to the scheduler. A second
      run must change nothing.
    writes:
      dw_stock:
        key: [store_id, product_id]
        version: counted_at
    requires: [MERGE]
    starter: |
      -- The load as it runs today.
      MERGE INTO dw_stock AS t
      USING (
        SELECT store_id, product_id, on_hand, counted_at
        FROM (
          SELECT store_id, product_id, on_hand, counted_at,
                 ROW_NUMBER() OVER (
                   PARTITION BY store_id, product_id
                   ORDER BY load_seq DESC
                 ) AS rn
          FROM stock_feed
          WHERE counted_at > (SELECT watermark FROM run_params)
        ) AS numbered
        WHERE rn = 1
      ) AS s ON s.store_id = t.store_id AND s.product_id = t.product_id
      WHEN MATCHED THEN
        UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
      WHEN NOT MATCHED THEN
        INSERT (store_id, product_id, on_hand, counted_at)
        VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);
    solution: |
      MERGE INTO dw_stock AS t
      USING (
        SELECT store_id, product_id, on_hand, counted_at
        FROM (
          SELECT store_id, product_id, on_hand, counted_at,
                 ROW_NUMBER() OVER (
                   PARTITION BY store_id, product_id
                   ORDER BY counted_at DESC, load_seq DESC
                 ) AS rn
          FROM stock_feed
          WHERE loaded_at > (SELECT watermark FROM run_params)
        ) AS numbered
        WHERE rn = 1
      ) AS s ON s.store_id = t.store_id AND s.product_id = t.product_id
      WHEN MATCHED AND s.counted_at > t.counted_at THEN
        UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
      WHEN NOT MATCHED THEN
        INSERT (store_id, product_id, on_hand, counted_at)
        VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);
    expected: expected/incremental-stock-merge.csv
    cases:
      - name: the edge of the increment
        rows:
          stock_feed: |
            load_seq,store_id,product_id,on_hand,counted_at,loaded_at
            1,1,1,5,2026-01-26 01:00:00,2026-01-26 02:00:00
            2,1,1,6,2026-01-25 18:00:00,2026-01-26 02:00:01
            3,1,2,7,2026-01-25 18:00:00,2026-01-26 03:00:00
            4,2,1,,2026-01-26 03:00:00,2026-01-26 04:00:00
            5,2,2,8,2026-01-26 03:00:00,2026-01-26 06:00:00
            6,2,2,9,2026-01-26 03:00:00,2026-01-26 05:00:00
            7,2,2,4,2026-01-26 02:30:00,2026-01-26 07:00:00
          dw_stock: |
            store_id,product_id,on_hand,counted_at
            1,2,15,2026-01-25 18:00:00
            2,1,16,2026-01-24 18:00:00
          run_params: |
            id,watermark
            1,2026-01-26 02:00:00
    hints:
      - >-
        There are two clocks. `loaded_at` says whether a row is new to us,
        and `counted_at` says which count is the latest.
      - >-
        Filter on `loaded_at` first. Then number each pair's rows by
        `counted_at DESC, load_seq DESC`.
      - >-
        The latest count in the batch may be older than the stored one.
        Add that test to `WHEN MATCHED`.
    mistakes:
      - name: filtered on the time of the count
        message: >-
          A count that arrives late is already behind the watermark, so no
          run ever reads it. Filter on `loaded_at`.
        sql: |
          MERGE INTO dw_stock AS t
          USING (
            SELECT store_id, product_id, on_hand, counted_at
            FROM (
              SELECT store_id, product_id, on_hand, counted_at,
                     ROW_NUMBER() OVER (
                       PARTITION BY store_id, product_id
                       ORDER BY counted_at DESC, load_seq DESC
                     ) AS rn
              FROM stock_feed
              WHERE counted_at > (SELECT watermark FROM run_params)
            ) AS numbered
            WHERE rn = 1
          ) AS s ON s.store_id = t.store_id AND s.product_id = t.product_id
          WHEN MATCHED AND s.counted_at > t.counted_at THEN
            UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
          WHEN NOT MATCHED THEN
            INSERT (store_id, product_id, on_hand, counted_at)
            VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);
      - name: kept the last row to arrive
        message: >-
          Rows arrive out of order. A delayed noon count beats the evening
          one, and we offer stock that is already sold.
        sql: |
          MERGE INTO dw_stock AS t
          USING (
            SELECT store_id, product_id, on_hand, counted_at
            FROM (
              SELECT store_id, product_id, on_hand, counted_at,
                     ROW_NUMBER() OVER (
                       PARTITION BY store_id, product_id
                       ORDER BY load_seq DESC
                     ) AS rn
              FROM stock_feed
              WHERE loaded_at > (SELECT watermark FROM run_params)
            ) AS numbered
            WHERE rn = 1
          ) AS s ON s.store_id = t.store_id AND s.product_id = t.product_id
          WHEN MATCHED AND s.counted_at > t.counted_at THEN
            UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
          WHEN NOT MATCHED THEN
            INSERT (store_id, product_id, on_hand, counted_at)
            VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);
      - name: left out the version guard
        message: >-
          The dedupe compares a row only with its own batch. Without a
          guard, an old count overwrites a later one that is already stored.
        sql: |
          MERGE INTO dw_stock AS t
          USING (
            SELECT store_id, product_id, on_hand, counted_at
            FROM (
              SELECT store_id, product_id, on_hand, counted_at,
                     ROW_NUMBER() OVER (
                       PARTITION BY store_id, product_id
                       ORDER BY counted_at DESC, load_seq DESC
                     ) AS rn
              FROM stock_feed
              WHERE loaded_at > (SELECT watermark FROM run_params)
            ) AS numbered
            WHERE rn = 1
          ) AS s ON s.store_id = t.store_id AND s.product_id = t.product_id
          WHEN MATCHED THEN
            UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
          WHEN NOT MATCHED THEN
            INSERT (store_id, product_id, on_hand, counted_at)
            VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);
      - name: deduped by product alone
        message: >-
          The key is the store and the product. Only one store's count of
          each product is loaded, and the others go stale.
        sql: |
          MERGE INTO dw_stock AS t
          USING (
            SELECT store_id, product_id, on_hand, counted_at
            FROM (
              SELECT store_id, product_id, on_hand, counted_at,
                     ROW_NUMBER() OVER (
                       PARTITION BY product_id
                       ORDER BY counted_at DESC, load_seq DESC
                     ) AS rn
              FROM stock_feed
              WHERE loaded_at > (SELECT watermark FROM run_params)
            ) AS numbered
            WHERE rn = 1
          ) AS s ON s.store_id = t.store_id AND s.product_id = t.product_id
          WHEN MATCHED AND s.counted_at > t.counted_at THEN
            UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
          WHEN NOT MATCHED THEN
            INSERT (store_id, product_id, on_hand, counted_at)
            VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);
      - name: read the whole feed
        message: >-
          The run gets slower every night, and it brings back products that
          were cleared out of the warehouse on purpose.
        sql: |
          MERGE INTO dw_stock AS t
          USING (
            SELECT store_id, product_id, on_hand, counted_at
            FROM (
              SELECT store_id, product_id, on_hand, counted_at,
                     ROW_NUMBER() OVER (
                       PARTITION BY store_id, product_id
                       ORDER BY counted_at DESC, load_seq DESC
                     ) AS rn
              FROM stock_feed
            ) AS numbered
            WHERE rn = 1
          ) AS s ON s.store_id = t.store_id AND s.product_id = t.product_id
          WHEN MATCHED AND s.counted_at > t.counted_at THEN
            UPDATE SET on_hand = s.on_hand, counted_at = s.counted_at
          WHEN NOT MATCHED THEN
            INSERT (store_id, product_id, on_hand, counted_at)
            VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at);
    also_right:
      - |
        MERGE INTO dw_stock AS t
        USING (
          SELECT DISTINCT ON (store_id, product_id) f.*
          FROM stock_feed AS f
          JOIN run_params AS p ON p.watermark < f.loaded_at
          ORDER BY store_id, product_id, counted_at DESC, load_seq DESC
        ) AS s ON t.store_id = s.store_id AND t.product_id = s.product_id
        WHEN NOT MATCHED THEN
          INSERT VALUES (s.store_id, s.product_id, s.on_hand, s.counted_at)
        WHEN MATCHED AND s.counted_at <= t.counted_at THEN DO NOTHING
        WHEN MATCHED THEN
          UPDATE SET counted_at = s.counted_at, on_hand = s.on_hand;
      - |
        CREATE TEMP TABLE batch AS
        SELECT f.* FROM stock_feed AS f, run_params AS p
        WHERE f.loaded_at > p.watermark;

        DELETE FROM batch AS a
        WHERE EXISTS (
          SELECT 1 FROM batch AS b
          WHERE b.store_id = a.store_id AND b.product_id = a.product_id
            AND (b.counted_at > a.counted_at
              OR b.counted_at = a.counted_at AND b.load_seq > a.load_seq)
        );

        MERGE INTO dw_stock AS t
        USING batch AS b
        ON b.store_id = t.store_id AND b.product_id = t.product_id
        WHEN MATCHED AND t.counted_at < b.counted_at THEN
          UPDATE SET on_hand = b.on_hand, counted_at = b.counted_at
        WHEN NOT MATCHED THEN
          INSERT VALUES (b.store_id, b.product_id, b.on_hand, b.counted_at);
    debrief: |
      Each of the three steps does a job that the others cannot:

      - The **watermark** limits the work. It goes by arrival time, so a
        late count is still read.
      - The **dedupe** settles versions within the batch. PostgreSQL
        refuses a `MERGE` that would change one row twice.
      - The **guard** settles the batch against the table, so that an old
        batch can be replayed safely.

  - id: changes-a-hash-hides
    title: Find the changes that a hash hides
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE stored_addresses (
          customer_id INTEGER PRIMARY KEY,
          house       TEXT,
          flat        TEXT
        );
        CREATE TABLE address_feed (
          customer_id INTEGER PRIMARY KEY,
          house       TEXT,
          flat        TEXT
        );
      rows:
        stored_addresses: |
          customer_id,house,flat
          11,1,12
          12,7,
          13,24,
          14,5,1
          16,,8
        address_feed: |
          customer_id,house,flat
          11,11,2
          12,7,3
          13,24,
          14,9,1
          15,30,
          16,8,
    tables: [stored_addresses, address_feed]
    task: |
      Parcels are going to old addresses. Our job compares
      `stored_addresses` (`s`) with `address_feed` (`f`), and acts only
      when this is true:

      ```sql
      md5(s.house || s.flat)
        <> md5(f.house || f.flat)
      ```

      Before we replace it, please list the changes that it misses.

      Look only at customers who are in both tables. An address has
      changed if its `house` or its `flat` differs. Compare the text
      exactly: NULL equals NULL, and differs from any text, even the empty
      string.

      For each change that the job misses, return `customer_id` and
      `cause`, in any order. The cause is:

      - `null_hash` if one of the two hashes is NULL, or both are.
      - `same_hash` if they are equal.
    key: customer_id
    starter: |
      -- These are the changes that the job does see.
      SELECT s.customer_id, 'same_hash' AS cause
      FROM stored_addresses AS s
      JOIN address_feed AS f ON f.customer_id = s.customer_id
      WHERE md5(s.house || s.flat) <> md5(f.house || f.flat);
    solution: |
      WITH changed AS (
        SELECT s.customer_id,
               md5(s.house || s.flat) AS old_hash,
               md5(f.house || f.flat) AS new_hash
        FROM stored_addresses AS s
        JOIN address_feed AS f ON f.customer_id = s.customer_id
        WHERE s.house IS DISTINCT FROM f.house
           OR s.flat IS DISTINCT FROM f.flat
      )
      SELECT customer_id,
             CASE WHEN old_hash = new_hash THEN 'same_hash'
                  ELSE 'null_hash' END AS cause
      FROM changed
      WHERE (old_hash <> new_hash) IS NOT TRUE;
    expected: expected/changes-a-hash-hides.csv
    cases:
      - name: values that slide between columns
        rows:
          stored_addresses: |
            customer_id,house,flat
            1,12,3
            2,7,
            3,7,""
            4,7,
            5,,4
            6,8,2
            7,,
            8,5,1
            9,3,
            10,2,2
          address_feed: |
            customer_id,house,flat
            1,1,23
            2,,7
            3,"",7
            4,7,""
            5,6,4
            6,8,2
            7,,
            8,5,
            9,4,
            10,2,3
      - name: text that is nearly the same
        rows:
          stored_addresses: |
            customer_id,house,flat
            1,,4
            2,7a,
            3,"7 ",
          address_feed: |
            customer_id,house,flat
            1,"",4
            2,7A,
            3,7,
    hints:
      - >-
        Take two steps: find the real changes by comparing the columns,
        then remove those that the job sees.
      - >-
        `IS DISTINCT FROM` is a `<>` that treats NULL as a value.
      - >-
        The job misses a row when its test is false or NULL. `NOT (...)`
        finds only the first kind; `(...) IS NOT TRUE` finds both.
    mistakes:
      - name: negated the test with NOT
        message: >-
          `NOT` of NULL is NULL. The audit has the job's own blind spot, and
          misses each customer who gained or lost a flat number.
        sql: |
          WITH changed AS (
            SELECT s.customer_id,
                   md5(s.house || s.flat) AS old_hash,
                   md5(f.house || f.flat) AS new_hash
            FROM stored_addresses AS s
            JOIN address_feed AS f ON f.customer_id = s.customer_id
            WHERE s.house IS DISTINCT FROM f.house
               OR s.flat IS DISTINCT FROM f.flat
          )
          SELECT customer_id,
                 CASE WHEN old_hash = new_hash THEN 'same_hash'
                      ELSE 'null_hash' END AS cause
          FROM changed
          WHERE NOT (old_hash <> new_hash);
      - name: compared the columns with <>
        message: >-
          `<>` is never true beside a NULL, so a customer whose only change
          is to or from NULL keeps the old address.
        sql: |
          WITH changed AS (
            SELECT s.customer_id,
                   md5(s.house || s.flat) AS old_hash,
                   md5(f.house || f.flat) AS new_hash
            FROM stored_addresses AS s
            JOIN address_feed AS f ON f.customer_id = s.customer_id
            WHERE s.house <> f.house
               OR s.flat <> f.flat
          )
          SELECT customer_id,
                 CASE WHEN old_hash = new_hash THEN 'same_hash'
                      ELSE 'null_hash' END AS cause
          FROM changed
          WHERE (old_hash <> new_hash) IS NOT TRUE;
      - name: listed unchanged customers
        message: >-
          An address that did not change has the same hash, or none, and
          rightly so. Listing those buries the few that need repair.
        sql: |
          WITH changed AS (
            SELECT s.customer_id,
                   md5(s.house || s.flat) AS old_hash,
                   md5(f.house || f.flat) AS new_hash
            FROM stored_addresses AS s
            JOIN address_feed AS f ON f.customer_id = s.customer_id
          )
          SELECT customer_id,
                 CASE WHEN old_hash = new_hash THEN 'same_hash'
                      ELSE 'null_hash' END AS cause
          FROM changed
          WHERE (old_hash <> new_hash) IS NOT TRUE;
      - name: audited CONCAT instead of ||
        message: >-
          `CONCAT` skips a NULL, where `||` gives NULL. This audits a
          different job from the one that runs, and clears customers whom it
          missed.
        sql: |
          WITH changed AS (
            SELECT s.customer_id,
                   md5(CONCAT(s.house, s.flat)) AS old_hash,
                   md5(CONCAT(f.house, f.flat)) AS new_hash
            FROM stored_addresses AS s
            JOIN address_feed AS f ON f.customer_id = s.customer_id
            WHERE s.house IS DISTINCT FROM f.house
               OR s.flat IS DISTINCT FROM f.flat
          )
          SELECT customer_id,
                 CASE WHEN old_hash = new_hash THEN 'same_hash'
                      ELSE 'null_hash' END AS cause
          FROM changed
          WHERE (old_hash <> new_hash) IS NOT TRUE;
    also_right:
      - |
        SELECT f.customer_id,
               CASE WHEN s.house || s.flat || f.house || f.flat IS NULL
                    THEN 'null_hash' ELSE 'same_hash' END AS cause
        FROM (
          SELECT * FROM address_feed EXCEPT SELECT * FROM stored_addresses
        ) AS f
        JOIN stored_addresses AS s USING (customer_id)
        WHERE COALESCE(s.house || s.flat = f.house || f.flat, true);
      - |
        SELECT s.customer_id, 'same_hash' AS cause
        FROM stored_addresses AS s, address_feed AS f
        WHERE f.customer_id = s.customer_id
          AND s.house <> f.house
          AND md5(s.house || s.flat) = md5(f.house || f.flat)
        UNION ALL
        SELECT s.customer_id, 'null_hash'
        FROM stored_addresses AS s, address_feed AS f
        WHERE f.customer_id = s.customer_id
          AND (s.house IS NULL OR s.flat IS NULL
            OR f.house IS NULL OR f.flat IS NULL)
          AND NOT (s.house IS NOT DISTINCT FROM f.house
            AND s.flat IS NOT DISTINCT FROM f.flat);
    debrief: |
      MD5 is not to blame for either cause, and a stronger hash would miss
      the same customers. The information was lost earlier, when the
      columns were joined into one string.

      That string has to show where each value ends, and which values are
      NULL. The next lab builds one that does.

  - id: scd2-by-row-hash
    title: Load an SCD2 by hash
    kind: load
    dataset:
      engine: postgres
      schema: |
        CREATE SEQUENCE address_keys START 100;
        CREATE TABLE dim_address (
          address_key INTEGER PRIMARY KEY DEFAULT nextval('address_keys'),
          customer_id INTEGER NOT NULL,
          house       TEXT,
          flat        TEXT,
          valid_from  DATE NOT NULL,
          valid_to    DATE,  -- NULL on the current version
          row_hash    TEXT NOT NULL
        );
        CREATE TABLE address_feed (
          customer_id INTEGER PRIMARY KEY,
          house       TEXT,
          flat        TEXT
        );
        CREATE TABLE run_params (
          id       INTEGER PRIMARY KEY CHECK (id = 1),
          run_date DATE NOT NULL
        );
      rows:
        dim_address: |
          address_key,customer_id,house,flat,valid_from,valid_to,row_hash
          1,11,1,12,2026-01-02,,bd6ff39dcf02ed8cd2470b5860b67d46
          2,12,7,,2026-01-05,,0a78f1373192c1bd284daf7247ac0cfa
          3,13,24,,2026-01-05,,7030fe6cdd9b994e0d279d187d5d1c63
          4,14,9,1,2026-01-03,2026-01-12,840ae7d750f8c9241c7e890b94b99b22
          5,14,5,1,2026-01-12,,1c210acde45d0c229170308629bf6aad
        address_feed: |
          customer_id,house,flat
          11,11,2
          12,7,3
          13,24,
          14,9,1
          15,30,
        run_params: |
          id,run_date
          1,2026-01-27
      assume:
        - |
          SELECT 'run_params is empty' AS problem
          WHERE NOT EXISTS (SELECT 1 FROM run_params)
        - |
          -- Every version starts before the run, and carries its own hash.
          SELECT * FROM dim_address
          WHERE valid_from >= (SELECT run_date FROM run_params)
             OR row_hash <> md5(COALESCE(house, '<null>') || '|' ||
                                COALESCE(flat, '<null>'))
        - |
          -- A version ends where the next begins, and the last is open.
          SELECT * FROM dim_address
          WHERE valid_from >= valid_to
             OR address_key IN (
               SELECT address_key
               FROM (
                 SELECT address_key, valid_to,
                        LEAD(valid_from) OVER (
                          PARTITION BY customer_id
                          ORDER BY valid_from, address_key
                        ) AS next_from
                 FROM dim_address
               ) AS chained
               WHERE valid_to IS DISTINCT FROM next_from
             )
        - |
          SELECT * FROM dim_address
          WHERE CONCAT(house, flat) LIKE '%|%' OR '<null>' IN (house, flat)
        - |
          SELECT * FROM address_feed
          WHERE CONCAT(house, flat) LIKE '%|%' OR '<null>' IN (house, flat)
      repair: |
        INSERT INTO run_params (id, run_date) VALUES (1, DATE '2026-01-27')
        ON CONFLICT (id) DO NOTHING;

        -- The separator and the stand-in for NULL never occur in a value.
        UPDATE address_feed
        SET house = REPLACE(REPLACE(house, '|', '1'), '<null>', '2'),
            flat = REPLACE(REPLACE(flat, '|', '1'), '<null>', '2');
        UPDATE dim_address
        SET house = REPLACE(REPLACE(house, '|', '1'), '<null>', '2'),
            flat = REPLACE(REPLACE(flat, '|', '1'), '<null>', '2');

        -- Chain each customer's versions, a week apart, before the run.
        UPDATE dim_address AS d
        SET valid_from = p.run_date - 7 * v.age,
            valid_to = CASE WHEN v.age > 1
                            THEN p.run_date - 7 * (v.age - 1) END,
            row_hash = md5(COALESCE(d.house, '<null>') || '|' ||
                           COALESCE(d.flat, '<null>'))
        FROM run_params AS p, (
          SELECT address_key,
                 CAST(ROW_NUMBER() OVER (
                   PARTITION BY customer_id ORDER BY address_key DESC
                 ) AS INTEGER) AS age
          FROM dim_address
        ) AS v
        WHERE v.address_key = d.address_key;
    tables: [dim_address, address_feed, run_params]
    task: |
      `dim_address` keeps every version of a customer's address. We have
      recomputed its `row_hash` with a safer recipe. Please write the load
      to go with it.

      **The hash** is `md5` of `house`, a `|`, then `flat`, with `<null>`
      in place of a NULL. House 7 with no flat is `md5('7|<null>')`. An
      empty string stays empty. No value holds a `|` or is `<null>`.

      Each stored customer has one current version, whose `valid_to` is
      NULL. For each row of `address_feed`:

      - **New customer**: add a version.
      - **Hash differs from the current version's**: set that version's
        `valid_to` to the run date, and add a version. A move back to an
        earlier address is a change too.
      - **Same hash**: do nothing.

      An added version has the feed's values and their `row_hash`, the run
      date as `valid_from`, and a NULL `valid_to`. `address_key` fills
      itself.

      The run date is `run_date` in the one row of `run_params`. It is
      later than every stored date.

      Change nothing else, and leave customers who are not in the feed as
      they are. The load must be all or nothing, and a second run must
      change nothing.
    writes:
      dim_address:
        key: [customer_id, valid_from]
        surrogate: address_key
    atomic: true
    starter: |
      -- A start: it has the old hash, and only adds new customers.
      CREATE TEMP TABLE hashed AS
      SELECT customer_id, house, flat,
             md5(CONCAT(house, flat)) AS row_hash
      FROM address_feed;

      INSERT INTO dim_address
        (customer_id, house, flat, valid_from, row_hash)
      SELECT h.customer_id, h.house, h.flat, p.run_date, h.row_hash
      FROM hashed AS h
      CROSS JOIN run_params AS p
      WHERE NOT EXISTS (
        SELECT 1 FROM dim_address AS d
        WHERE d.customer_id = h.customer_id AND d.valid_to IS NULL
      );
    solution: |
      CREATE TEMP TABLE hashed AS
      SELECT customer_id, house, flat,
             md5(COALESCE(house, '<null>') || '|' ||
                 COALESCE(flat, '<null>')) AS row_hash
      FROM address_feed;

      BEGIN;

      UPDATE dim_address AS d
      SET valid_to = (SELECT run_date FROM run_params)
      FROM hashed AS h
      WHERE h.customer_id = d.customer_id
        AND d.valid_to IS NULL
        AND h.row_hash <> d.row_hash;

      INSERT INTO dim_address
        (customer_id, house, flat, valid_from, row_hash)
      SELECT h.customer_id, h.house, h.flat, p.run_date, h.row_hash
      FROM hashed AS h
      CROSS JOIN run_params AS p
      WHERE NOT EXISTS (
        SELECT 1 FROM dim_address AS d
        WHERE d.customer_id = h.customer_id AND d.valid_to IS NULL
      );

      COMMIT;
    expected: expected/scd2-by-row-hash.csv
    cases:
      - name: addresses that look alike
        rows:
          dim_address: |
            address_key,customer_id,house,flat,valid_from,valid_to,row_hash
            1,1,7,,2026-01-05,,0a78f1373192c1bd284daf7247ac0cfa
            2,2,7,,2026-01-05,,0a78f1373192c1bd284daf7247ac0cfa
            3,3,,,2026-01-05,,79a452762d7de40c25595237fab8a611
            4,4,1,2,2026-01-02,2026-01-09,b2595e9d5aa0b6f0be8f792ac7b8547a
            5,4,3,4,2026-01-09,,b8f76eb41123080a1d71945d794893ba
            6,5,8,1,2026-01-26,,d3edbd2f740479aff6ff80463ff40ee6
            7,6,8,1,2026-01-05,,d3edbd2f740479aff6ff80463ff40ee6
          address_feed: |
            customer_id,house,flat
            1,,7
            2,7,""
            3,,
            4,3,4
            6,8,
            7,,
          run_params: |
            id,run_date
            1,2026-01-27
      - name: keys out of date order, and a change of case
        rows:
          dim_address: |
            address_key,customer_id,house,flat,valid_from,valid_to,row_hash
            1,1,3,4,2026-01-09,,b8f76eb41123080a1d71945d794893ba
            2,1,1,2,2026-01-02,2026-01-09,b2595e9d5aa0b6f0be8f792ac7b8547a
            3,2,7a,b,2026-01-05,,d1533087c158e967be4b247bf0982603
          address_feed: |
            customer_id,house,flat
            1,5,6
            2,7A,B
          run_params: |
            id,run_date
            1,2026-01-27
    hints:
      - >-
        Put `COALESCE(column, '<null>')` around both columns, and join
        them with `|| '|' ||`.
      - >-
        Close first: update the current versions whose hash differs from
        the feed's. After that, changed and new customers look alike, as
        neither has a current version.
      - >-
        The starter's `INSERT` already adds those. Put your `UPDATE`
        before it, with `valid_to IS NULL` in its `WHERE`, and both in one
        transaction.
    mistakes:
      - name: hashed without a separator
        message: >-
          House 1, flat 12 and house 11, flat 2 become the same text. The
          hashes also disagree with the stored ones, so unchanged customers
          get new versions.
        sql: |
          CREATE TEMP TABLE hashed AS
          SELECT customer_id, house, flat,
                 md5(COALESCE(house, '<null>') ||
                     COALESCE(flat, '<null>')) AS row_hash
          FROM address_feed;

          BEGIN;

          UPDATE dim_address AS d
          SET valid_to = (SELECT run_date FROM run_params)
          FROM hashed AS h
          WHERE h.customer_id = d.customer_id
            AND d.valid_to IS NULL
            AND h.row_hash <> d.row_hash;

          INSERT INTO dim_address
            (customer_id, house, flat, valid_from, row_hash)
          SELECT h.customer_id, h.house, h.flat, p.run_date, h.row_hash
          FROM hashed AS h
          CROSS JOIN run_params AS p
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_address AS d
            WHERE d.customer_id = h.customer_id AND d.valid_to IS NULL
          );

          COMMIT;
      - name: let CONCAT_WS skip the NULLs
        message: >-
          `CONCAT_WS` drops a NULL and its separator, so a value that moves
          to the other column looks unchanged. Nor does the hash match the
          stored one of any address with a NULL.
        sql: |
          CREATE TEMP TABLE hashed AS
          SELECT customer_id, house, flat,
                 md5(CONCAT_WS('|', house, flat)) AS row_hash
          FROM address_feed;

          BEGIN;

          UPDATE dim_address AS d
          SET valid_to = (SELECT run_date FROM run_params)
          FROM hashed AS h
          WHERE h.customer_id = d.customer_id
            AND d.valid_to IS NULL
            AND h.row_hash <> d.row_hash;

          INSERT INTO dim_address
            (customer_id, house, flat, valid_from, row_hash)
          SELECT h.customer_id, h.house, h.flat, p.run_date, h.row_hash
          FROM hashed AS h
          CROSS JOIN run_params AS p
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_address AS d
            WHERE d.customer_id = h.customer_id AND d.valid_to IS NULL
          );

          COMMIT;
      - name: hashed NULL as an empty string
        message: >-
          A change between NULL and the empty string is hidden, and each
          stored address with a NULL gets a version that it does not need.
        sql: |
          CREATE TEMP TABLE hashed AS
          SELECT customer_id, house, flat,
                 md5(COALESCE(house, '') || '|' ||
                     COALESCE(flat, '')) AS row_hash
          FROM address_feed;

          BEGIN;

          UPDATE dim_address AS d
          SET valid_to = (SELECT run_date FROM run_params)
          FROM hashed AS h
          WHERE h.customer_id = d.customer_id
            AND d.valid_to IS NULL
            AND h.row_hash <> d.row_hash;

          INSERT INTO dim_address
            (customer_id, house, flat, valid_from, row_hash)
          SELECT h.customer_id, h.house, h.flat, p.run_date, h.row_hash
          FROM hashed AS h
          CROSS JOIN run_params AS p
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_address AS d
            WHERE d.customer_id = h.customer_id AND d.valid_to IS NULL
          );

          COMMIT;
      - name: closed old versions again
        message: >-
          Versions that ended long ago get today as their end. They overlap
          the later ones, and a join by date finds two addresses.
        sql: |
          CREATE TEMP TABLE hashed AS
          SELECT customer_id, house, flat,
                 md5(COALESCE(house, '<null>') || '|' ||
                     COALESCE(flat, '<null>')) AS row_hash
          FROM address_feed;

          BEGIN;

          UPDATE dim_address AS d
          SET valid_to = (SELECT run_date FROM run_params)
          FROM hashed AS h
          WHERE h.customer_id = d.customer_id
            AND h.row_hash <> d.row_hash;

          INSERT INTO dim_address
            (customer_id, house, flat, valid_from, row_hash)
          SELECT h.customer_id, h.house, h.flat, p.run_date, h.row_hash
          FROM hashed AS h
          CROSS JOIN run_params AS p
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_address AS d
            WHERE d.customer_id = h.customer_id AND d.valid_to IS NULL
          );

          COMMIT;
      - name: looked for the hash in all history
        message: >-
          A customer who moves back matches an old version, so none is
          added. The current one was closed, which leaves them with no
          address.
        sql: |
          CREATE TEMP TABLE hashed AS
          SELECT customer_id, house, flat,
                 md5(COALESCE(house, '<null>') || '|' ||
                     COALESCE(flat, '<null>')) AS row_hash
          FROM address_feed;

          BEGIN;

          UPDATE dim_address AS d
          SET valid_to = (SELECT run_date FROM run_params)
          FROM hashed AS h
          WHERE h.customer_id = d.customer_id
            AND d.valid_to IS NULL
            AND h.row_hash <> d.row_hash;

          INSERT INTO dim_address
            (customer_id, house, flat, valid_from, row_hash)
          SELECT h.customer_id, h.house, h.flat, p.run_date, h.row_hash
          FROM hashed AS h
          CROSS JOIN run_params AS p
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_address AS d
            WHERE d.customer_id = h.customer_id AND d.row_hash = h.row_hash
          );

          COMMIT;
      - name: used no transaction
        message: >-
          Between the close and the insert, each customer who moved has no
          current address. A crash there leaves it so.
        sql: |
          CREATE TEMP TABLE hashed AS
          SELECT customer_id, house, flat,
                 md5(COALESCE(house, '<null>') || '|' ||
                     COALESCE(flat, '<null>')) AS row_hash
          FROM address_feed;

          UPDATE dim_address AS d
          SET valid_to = (SELECT run_date FROM run_params)
          FROM hashed AS h
          WHERE h.customer_id = d.customer_id
            AND d.valid_to IS NULL
            AND h.row_hash <> d.row_hash;

          INSERT INTO dim_address
            (customer_id, house, flat, valid_from, row_hash)
          SELECT h.customer_id, h.house, h.flat, p.run_date, h.row_hash
          FROM hashed AS h
          CROSS JOIN run_params AS p
          WHERE NOT EXISTS (
            SELECT 1 FROM dim_address AS d
            WHERE d.customer_id = h.customer_id AND d.valid_to IS NULL
          );
    also_right:
      - |
        BEGIN;

        INSERT INTO dim_address
          (customer_id, house, flat, valid_from, row_hash)
        SELECT customer_id, house, flat, (SELECT run_date FROM run_params),
               md5(CONCAT_WS('|', COALESCE(house, '<null>'),
                                  COALESCE(flat, '<null>')))
        FROM (
          SELECT customer_id, house, flat FROM address_feed
          EXCEPT
          SELECT customer_id, house, flat FROM dim_address
          WHERE valid_to IS NULL
        ) AS changed;

        UPDATE dim_address AS d
        SET valid_to = later.valid_from
        FROM dim_address AS later
        WHERE later.customer_id = d.customer_id
          AND later.valid_from > d.valid_from
          AND d.valid_to IS NULL;

        COMMIT;
      - |
        MERGE INTO dim_address AS t
        USING (
          SELECT f.*, p.run_date, step.closes, d.address_key AS old_key
          FROM (
            SELECT *, md5(COALESCE(house, '<null>') || '|' ||
                          COALESCE(flat, '<null>')) AS row_hash
            FROM address_feed
          ) AS f
          CROSS JOIN run_params AS p
          CROSS JOIN (VALUES (true), (false)) AS step (closes)
          LEFT JOIN dim_address AS d
            ON d.customer_id = f.customer_id AND d.valid_to IS NULL
          WHERE d.row_hash IS DISTINCT FROM f.row_hash
        ) AS s ON s.closes AND t.address_key = s.old_key
        WHEN MATCHED THEN UPDATE SET valid_to = s.run_date
        WHEN NOT MATCHED AND NOT s.closes THEN
          INSERT (customer_id, house, flat, valid_from, row_hash)
          VALUES (s.customer_id, s.house, s.flat, s.run_date, s.row_hash);
    debrief: |
      One hash stands in for any number of comparisons, which pays off on
      a wide table. It is only as good as its input: a fixed column order,
      a separator, and a stand-in for NULL. If values can hold either of
      those, escape them first.

      The recipe is now part of the data. Change it without recomputing
      the stored hashes, and the next run records a move for every
      customer in the feed.

  - id: cancel-and-restock
    title: Cancel orders and restock together
    kind: load
    dataset:
      engine: postgres
      schema: |
        CREATE TABLE inventory (
          product_id INTEGER PRIMARY KEY,
          available  INTEGER NOT NULL CHECK (available >= 0)
        );
        CREATE TABLE web_orders (
          order_id   INTEGER PRIMARY KEY,
          product_id INTEGER NOT NULL REFERENCES inventory (product_id),
          quantity   INTEGER NOT NULL CHECK (quantity > 0),
          status     TEXT NOT NULL
            CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled'))
        );
        CREATE TABLE cancel_requests (
          request_id INTEGER PRIMARY KEY,
          order_id   INTEGER NOT NULL
        );
      rows:
        inventory: |
          product_id,available
          1,10
          2,0
          3,7
        web_orders: |
          order_id,product_id,quantity,status
          601,1,2,paid
          602,1,3,pending
          603,2,1,shipped
          604,2,4,paid
          605,3,5,cancelled
          606,3,1,paid
        cancel_requests: |
          request_id,order_id
          1,601
          2,602
          3,603
          4,604
          5,604
          6,605
          7,699
    tables: [web_orders, inventory, cancel_requests]
    task: |
      The cancellation job was retried last night, and now we are selling
      mugs that we do not have. Please make it safe.

      Cancel each order in `web_orders` that is named in `cancel_requests`
      and is `pending` or `paid`:

      - Set its `status` to `cancelled`.
      - Add its `quantity` to its product's `available` in `inventory`.

      An order may be requested several times, and its stock comes back
      once. Several orders may be for one product, and all of them count.

      Ignore requests for orders that are `shipped`, already `cancelled`
      or unknown. Change nothing else, and keep the requests.

      If the job stops after any statement, both tables must be as they
      were, or both fully updated. A second run must change nothing.
    writes:
      web_orders:
        key: order_id
      inventory:
        key: product_id
    atomic: true
    starter: |
      -- The job as it runs today.
      UPDATE web_orders
      SET status = 'cancelled'
      WHERE status IN ('pending', 'paid')
        AND order_id IN (SELECT order_id FROM cancel_requests);

      UPDATE inventory AS i
      SET available = i.available + freed.quantity
      FROM (
        SELECT product_id, SUM(quantity) AS quantity
        FROM web_orders
        WHERE status = 'cancelled'
          AND order_id IN (SELECT order_id FROM cancel_requests)
        GROUP BY product_id
      ) AS freed
      WHERE freed.product_id = i.product_id;
    solution: |
      BEGIN;

      UPDATE inventory AS i
      SET available = i.available + freed.quantity
      FROM (
        SELECT product_id, SUM(quantity) AS quantity
        FROM web_orders
        WHERE status IN ('pending', 'paid')
          AND order_id IN (SELECT order_id FROM cancel_requests)
        GROUP BY product_id
      ) AS freed
      WHERE freed.product_id = i.product_id;

      UPDATE web_orders
      SET status = 'cancelled'
      WHERE status IN ('pending', 'paid')
        AND order_id IN (SELECT order_id FROM cancel_requests);

      COMMIT;
    expected:
      web_orders: expected/cancel-and-restock-web_orders.csv
      inventory: expected/cancel-and-restock-inventory.csv
    cases:
      - name: two orders of the same size
        rows:
          inventory: |
            product_id,available
            1,0
            2,5
          web_orders: |
            order_id,product_id,quantity,status
            1,1,2,paid
            2,1,2,pending
            3,1,9,paid
            4,2,1,shipped
          cancel_requests: |
            request_id,order_id
            5,1
            6,2
            7,2
            8,4
    hints:
      - >-
        Once the status has changed, tonight's cancellations look just
        like last week's. What has to happen before that?
      - >-
        Restock first, from the requested orders that are still `pending`
        or `paid`. Add them up by product, and use `IN` or `EXISTS` so
        that a repeated request counts once.
      - >-
        Then cancel the same orders, and put both statements between
        `BEGIN` and `COMMIT`.
    mistakes:
      - name: restocked every cancelled order
        message: >-
          Orders that were cancelled earlier return their stock again on
          each run, and the shop sells goods that do not exist.
        sql: |
          BEGIN;

          UPDATE web_orders
          SET status = 'cancelled'
          WHERE status IN ('pending', 'paid')
            AND order_id IN (SELECT order_id FROM cancel_requests);

          UPDATE inventory AS i
          SET available = i.available + freed.quantity
          FROM (
            SELECT product_id, SUM(quantity) AS quantity
            FROM web_orders
            WHERE status = 'cancelled'
              AND order_id IN (SELECT order_id FROM cancel_requests)
            GROUP BY product_id
          ) AS freed
          WHERE freed.product_id = i.product_id;

          COMMIT;
      - name: cancelled before restocking
        message: >-
          After the first update no requested order is pending or paid, so
          the second finds nothing. The stock is never released.
        sql: |
          BEGIN;

          UPDATE web_orders
          SET status = 'cancelled'
          WHERE status IN ('pending', 'paid')
            AND order_id IN (SELECT order_id FROM cancel_requests);

          UPDATE inventory AS i
          SET available = i.available + freed.quantity
          FROM (
            SELECT product_id, SUM(quantity) AS quantity
            FROM web_orders
            WHERE status IN ('pending', 'paid')
              AND order_id IN (SELECT order_id FROM cancel_requests)
            GROUP BY product_id
          ) AS freed
          WHERE freed.product_id = i.product_id;

          COMMIT;
      - name: counted each request
        message: >-
          The join gives one row per request, so a customer who clicks twice
          returns the stock twice.
        sql: |
          BEGIN;

          UPDATE inventory AS i
          SET available = i.available + freed.quantity
          FROM (
            SELECT product_id, SUM(quantity) AS quantity
            FROM web_orders
            JOIN cancel_requests USING (order_id)
            WHERE status IN ('pending', 'paid')
            GROUP BY product_id
          ) AS freed
          WHERE freed.product_id = i.product_id;

          UPDATE web_orders
          SET status = 'cancelled'
          WHERE status IN ('pending', 'paid')
            AND order_id IN (SELECT order_id FROM cancel_requests);

          COMMIT;
      - name: did not add up the orders
        message: >-
          `UPDATE ... FROM` changes a row once, however many rows match it.
          Of two orders for a product, only one gets its stock back.
        sql: |
          BEGIN;

          UPDATE inventory AS i
          SET available = i.available + freed.quantity
          FROM (
            SELECT product_id, quantity
            FROM web_orders
            WHERE status IN ('pending', 'paid')
              AND order_id IN (SELECT order_id FROM cancel_requests)
          ) AS freed
          WHERE freed.product_id = i.product_id;

          UPDATE web_orders
          SET status = 'cancelled'
          WHERE status IN ('pending', 'paid')
            AND order_id IN (SELECT order_id FROM cancel_requests);

          COMMIT;
      - name: cancelled shipped orders
        message: >-
          Those goods have left the building. The sale is lost, and stock
          appears that is not on any shelf.
        sql: |
          BEGIN;

          UPDATE inventory AS i
          SET available = i.available + freed.quantity
          FROM (
            SELECT product_id, SUM(quantity) AS quantity
            FROM web_orders
            WHERE status <> 'cancelled'
              AND order_id IN (SELECT order_id FROM cancel_requests)
            GROUP BY product_id
          ) AS freed
          WHERE freed.product_id = i.product_id;

          UPDATE web_orders
          SET status = 'cancelled'
          WHERE status <> 'cancelled'
            AND order_id IN (SELECT order_id FROM cancel_requests);

          COMMIT;
      - name: used no transaction
        message: >-
          A crash after the restock leaves the orders open, so the retry
          restocks them again. Wrap both updates in `BEGIN` and `COMMIT`.
        sql: |
          UPDATE inventory AS i
          SET available = i.available + freed.quantity
          FROM (
            SELECT product_id, SUM(quantity) AS quantity
            FROM web_orders
            WHERE status IN ('pending', 'paid')
              AND order_id IN (SELECT order_id FROM cancel_requests)
            GROUP BY product_id
          ) AS freed
          WHERE freed.product_id = i.product_id;

          UPDATE web_orders
          SET status = 'cancelled'
          WHERE status IN ('pending', 'paid')
            AND order_id IN (SELECT order_id FROM cancel_requests);
    also_right:
      - |
        BEGIN;

        CREATE TEMP TABLE doomed AS
        SELECT DISTINCT o.*
        FROM web_orders AS o
        JOIN cancel_requests AS r ON r.order_id = o.order_id
        WHERE o.status NOT IN ('shipped', 'cancelled');

        UPDATE web_orders AS o SET status = 'cancelled'
        FROM doomed AS d WHERE d.order_id = o.order_id;

        UPDATE inventory AS i
        SET available = available + COALESCE(
          (SELECT SUM(quantity) FROM doomed WHERE product_id = i.product_id),
          0
        );

        COMMIT;
      - |
        START TRANSACTION;

        MERGE INTO inventory AS i
        USING (
          SELECT product_id, SUM(quantity) AS units
          FROM web_orders AS o
          WHERE (status = 'pending' OR status = 'paid') AND EXISTS (
            SELECT 1 FROM cancel_requests AS r WHERE r.order_id = o.order_id
          )
          GROUP BY product_id
        ) AS s ON s.product_id = i.product_id
        WHEN MATCHED THEN UPDATE SET available = i.available + s.units;

        MERGE INTO web_orders AS o
        USING (SELECT DISTINCT order_id FROM cancel_requests) AS r
        ON r.order_id = o.order_id
        WHEN MATCHED AND o.status <> 'shipped' THEN
          UPDATE SET status = 'cancelled';

        COMMIT;
    debrief: |
      Adding to a number is never safe to repeat on its own. Here the
      status records that the addition was made, and the transaction keeps
      that record true. You need both.

      This covers a crash and a retry, but not a second writer. On a busy
      PostgreSQL table, an order could ship between your two updates. Lock
      the orders first with `SELECT ... FOR UPDATE`, and work from that
      list.

  - id: pivot-payment-methods
    title: Pivot the takings by method
    tables: [till_payments]
    task: |
      Finance wants the takings with one column for each way to pay. Our
      draft has blanks, its columns do not add up, and it skips the day
      when the card reader was down.

      Return one row for each `paid_on` that occurs in `till_payments`,
      even if all its payments failed, earliest first:

      - `paid_on`
      - `card`: the sum of `amount` paid by `card`.
      - `cash`: the same for `cash`.
      - `other`: the same for all other methods, including NULL.
      - `total`: the three together.

      Only `settled` payments count. A refund is a negative amount, and
      lowers its sum. A sum with nothing to add is 0, never NULL.
    key: paid_on
    order_by: [paid_on]
    starter: |
      -- The draft.
      SELECT paid_on,
             SUM(CASE WHEN method = 'card' THEN amount END) AS card,
             SUM(CASE WHEN method = 'cash' THEN amount END) AS cash,
             SUM(CASE WHEN method NOT IN ('card', 'cash')
                      THEN amount END) AS other,
             SUM(amount) AS total
      FROM till_payments
      WHERE status = 'settled'
      GROUP BY paid_on
      ORDER BY paid_on;
    solution: |
      WITH takings AS (
        SELECT paid_on, method,
               CASE WHEN status = 'settled' THEN amount ELSE 0 END AS amount
        FROM till_payments
      )
      SELECT paid_on,
             SUM(CASE WHEN method = 'card' THEN amount ELSE 0 END) AS card,
             SUM(CASE WHEN method = 'cash' THEN amount ELSE 0 END) AS cash,
             SUM(CASE WHEN method IN ('card', 'cash') THEN 0
                      ELSE amount END) AS other,
             SUM(amount) AS total
      FROM takings
      GROUP BY paid_on
      ORDER BY paid_on;
    expected: expected/pivot-payment-methods.csv
    cases:
      - name: equal payments in every column
        rows:
          till_payments: |
            payment_id,paid_on,method,status,amount
            1,2026-01-26,card,settled,10.00
            2,2026-01-26,card,settled,10.00
            3,2026-01-26,cash,settled,4.00
            4,2026-01-26,cash,settled,4.00
            5,2026-01-26,transfer,settled,7.00
            6,2026-01-26,,settled,7.00
            7,2026-01-25,cash,settled,-3.00
            8,2026-01-25,,failed,6.00
    hints:
      - >-
        A `SUM` of nothing but NULLs is NULL. Give each `CASE` an `ELSE`.
      - >-
        `NULL NOT IN (...)` is not true. Turn the test round, so that a
        NULL method falls to the `ELSE`.
      - >-
        `WHERE` removes the failed payments before the days are formed.
        Keep those rows, and make them add 0.
    mistakes:
      - name: filtered the failures in WHERE
        message: >-
          A day on which every payment failed loses its row, so an outage
          looks like a day off.
        sql: |
          WITH takings AS (
            SELECT paid_on, method,
                   CASE WHEN status = 'settled' THEN amount ELSE 0 END AS amount
            FROM till_payments
            WHERE status = 'settled'
          )
          SELECT paid_on,
                 SUM(CASE WHEN method = 'card' THEN amount ELSE 0 END) AS card,
                 SUM(CASE WHEN method = 'cash' THEN amount ELSE 0 END) AS cash,
                 SUM(CASE WHEN method IN ('card', 'cash') THEN 0
                          ELSE amount END) AS other,
                 SUM(amount) AS total
          FROM takings
          GROUP BY paid_on
          ORDER BY paid_on;
      - name: lost the NULL method
        message: >-
          `NOT IN` is not true for NULL. That money is in the total but in
          no column, and the report does not add up.
        sql: |
          WITH takings AS (
            SELECT paid_on, method,
                   CASE WHEN status = 'settled' THEN amount ELSE 0 END AS amount
            FROM till_payments
          )
          SELECT paid_on,
                 SUM(CASE WHEN method = 'card' THEN amount ELSE 0 END) AS card,
                 SUM(CASE WHEN method = 'cash' THEN amount ELSE 0 END) AS cash,
                 SUM(CASE WHEN method NOT IN ('card', 'cash') THEN amount
                          ELSE 0 END) AS other,
                 SUM(amount) AS total
          FROM takings
          GROUP BY paid_on
          ORDER BY paid_on;
      - name: left NULL in the empty cells
        message: >-
          On a day without cash, `card + cash` is NULL in every query that
          reads this report.
        sql: |
          WITH takings AS (
            SELECT paid_on, method,
                   CASE WHEN status = 'settled' THEN amount ELSE 0 END AS amount
            FROM till_payments
          )
          SELECT paid_on,
                 SUM(CASE WHEN method = 'card' THEN amount END) AS card,
                 SUM(CASE WHEN method = 'cash' THEN amount END) AS cash,
                 SUM(CASE WHEN method IN ('card', 'cash') THEN 0
                          ELSE amount END) AS other,
                 SUM(amount) AS total
          FROM takings
          GROUP BY paid_on
          ORDER BY paid_on;
      - name: counted failed payments
        message: >-
          The report shows money that never arrived, and a card that was
          tried three times counts three times.
        sql: |
          WITH takings AS (
            SELECT paid_on, method,
                   amount
            FROM till_payments
          )
          SELECT paid_on,
                 SUM(CASE WHEN method = 'card' THEN amount ELSE 0 END) AS card,
                 SUM(CASE WHEN method = 'cash' THEN amount ELSE 0 END) AS cash,
                 SUM(CASE WHEN method IN ('card', 'cash') THEN 0
                          ELSE amount END) AS other,
                 SUM(amount) AS total
          FROM takings
          GROUP BY paid_on
          ORDER BY paid_on;
    also_right:
      - |
        SELECT paid_on, card, cash, total - card - cash AS other, total
        FROM (
          SELECT paid_on,
                 COALESCE(SUM(amount) FILTER (
                   WHERE status = 'settled' AND method = 'card'), 0) AS card,
                 COALESCE(SUM(amount) FILTER (
                   WHERE status = 'settled' AND method = 'cash'), 0) AS cash,
                 COALESCE(SUM(amount) FILTER (
                   WHERE status = 'settled'), 0) AS total
          FROM till_payments
          GROUP BY paid_on
        ) AS sums
        ORDER BY 1;
      - |
        WITH sums AS (
          SELECT paid_on,
                 CASE WHEN method IN ('card', 'cash') THEN method
                      ELSE 'other' END AS bucket,
                 SUM(amount) AS amount
          FROM till_payments
          WHERE status <> 'failed'
          GROUP BY 1, 2
        )
        SELECT d.paid_on,
               COALESCE(a.amount, 0) AS card,
               COALESCE(b.amount, 0) AS cash,
               COALESCE(c.amount, 0) AS other,
               (SELECT COALESCE(SUM(amount), 0) FROM sums
                WHERE sums.paid_on = d.paid_on) AS total
        FROM (SELECT DISTINCT paid_on FROM till_payments) AS d
        LEFT JOIN sums AS a ON a.paid_on = d.paid_on AND a.bucket = 'card'
        LEFT JOIN sums AS b ON b.paid_on = d.paid_on AND b.bucket = 'cash'
        LEFT JOIN sums AS c ON c.paid_on = d.paid_on AND c.bucket = 'other'
        ORDER BY d.paid_on;
    debrief: |
      A condition in `WHERE` decides which groups exist. A condition inside
      the aggregate only decides what is added.

      A pivot fixes its columns on the day that you write it. A catch-all
      column keeps it adding up when the shop starts to take a new kind of
      payment.

  - id: daily-trend-windows
    title: Report the daily trend
    tables: [daily_units]
    task: |
      The morning report needs a trend. `daily_units` has a row for each
      day on which the shop was open, and none for days when it was shut.

      Return each row, earliest first, with these columns:

      - `sales_date` and `units`.
      - `running_total`: the units of this row and all earlier ones. It
        never restarts.
      - `previous_day`: the units of the calendar day before, or NULL if
        that day has no row.
      - `avg_7`: the average units of this row and the six **rows** before
        it, or as many as there are, rounded to 2 decimals.
      - `rank_in_month`: 1 for the most units in that month of that year.
        Equal days share a rank, and the next rank is skipped: 1, 2, 2, 4.

      Only the rank stops at the edge of a month.
    key: sales_date
    order_by: [sales_date]
    starter: |
      -- A first draft. Check each column against the task.
      SELECT sales_date, units,
             SUM(units) OVER () AS running_total,
             LAG(units) OVER (ORDER BY sales_date) AS previous_day,
             ROUND(AVG(units) OVER (ORDER BY sales_date), 2) AS avg_7,
             RANK() OVER (ORDER BY units DESC) AS rank_in_month
      FROM daily_units
      ORDER BY sales_date;
    solution: |
      SELECT sales_date, units,
             SUM(units) OVER by_date AS running_total,
             CASE WHEN LAG(sales_date) OVER by_date = sales_date - 1
                  THEN LAG(units) OVER by_date END AS previous_day,
             ROUND(AVG(units) OVER (
               ORDER BY sales_date
               ROWS BETWEEN 6 PRECEDING AND CURRENT ROW
             ), 2) AS avg_7,
             RANK() OVER (
               PARTITION BY DATE_TRUNC('month', sales_date)
               ORDER BY units DESC
             ) AS rank_in_month
      FROM daily_units
      WINDOW by_date AS (ORDER BY sales_date)
      ORDER BY sales_date;
    expected: expected/daily-trend-windows.csv
    cases:
      - name: two Januaries
        rows:
          daily_units: |
            sales_date,units
            2025-01-15,90
            2025-01-31,0
            2025-02-01,12
            2025-12-31,7
            2026-01-01,12
            2026-01-02,12
            2026-01-03,5
            2026-01-15,31
            2026-01-16,1
            2026-02-01,44
    hints:
      - >-
        Each column needs its own window. An `ORDER BY` inside `OVER`
        makes a sum run, and `ROWS BETWEEN 6 PRECEDING AND CURRENT ROW` is
        seven rows.
      - >-
        `LAG` gives the row before, however old it is. Look at
        `LAG(sales_date)` too, and use the units only if that is
        `sales_date - 1`.
      - >-
        Partition the rank by `DATE_TRUNC('month', sales_date)`, which
        keeps the year.
    mistakes:
      - name: took the previous row for yesterday
        message: >-
          After a day off, `LAG` reaches further back. The report compares
          Monday with Saturday and calls it yesterday.
        sql: |
          SELECT sales_date, units,
                 SUM(units) OVER by_date AS running_total,
                 LAG(units) OVER by_date AS previous_day,
                 ROUND(AVG(units) OVER (
                   ORDER BY sales_date
                   ROWS BETWEEN 6 PRECEDING AND CURRENT ROW
                 ), 2) AS avg_7,
                 RANK() OVER (
                   PARTITION BY DATE_TRUNC('month', sales_date)
                   ORDER BY units DESC
                 ) AS rank_in_month
          FROM daily_units
          WINDOW by_date AS (ORDER BY sales_date)
          ORDER BY sales_date;
      - name: averaged eight rows
        message: >-
          `7 PRECEDING` and the current row make eight. The numbers look
          plausible, and never match finance's.
        sql: |
          SELECT sales_date, units,
                 SUM(units) OVER by_date AS running_total,
                 CASE WHEN LAG(sales_date) OVER by_date = sales_date - 1
                      THEN LAG(units) OVER by_date END AS previous_day,
                 ROUND(AVG(units) OVER (
                   ORDER BY sales_date
                   ROWS BETWEEN 7 PRECEDING AND CURRENT ROW
                 ), 2) AS avg_7,
                 RANK() OVER (
                   PARTITION BY DATE_TRUNC('month', sales_date)
                   ORDER BY units DESC
                 ) AS rank_in_month
          FROM daily_units
          WINDOW by_date AS (ORDER BY sales_date)
          ORDER BY sales_date;
      - name: averaged seven calendar days
        message: >-
          `RANGE` measures dates, so a week with days off averages fewer
          rows. The report promises the last seven days of trading.
        sql: |
          SELECT sales_date, units,
                 SUM(units) OVER by_date AS running_total,
                 CASE WHEN LAG(sales_date) OVER by_date = sales_date - 1
                      THEN LAG(units) OVER by_date END AS previous_day,
                 ROUND(AVG(units) OVER (
                   ORDER BY sales_date
                   RANGE BETWEEN INTERVAL '6 days' PRECEDING AND CURRENT ROW
                 ), 2) AS avg_7,
                 RANK() OVER (
                   PARTITION BY DATE_TRUNC('month', sales_date)
                   ORDER BY units DESC
                 ) AS rank_in_month
          FROM daily_units
          WINDOW by_date AS (ORDER BY sales_date)
          ORDER BY sales_date;
      - name: ranked by month without the year
        message: >-
          This January competes with every other January. The report is
          right for a year, and then its old ranks start to move.
        sql: |
          SELECT sales_date, units,
                 SUM(units) OVER by_date AS running_total,
                 CASE WHEN LAG(sales_date) OVER by_date = sales_date - 1
                      THEN LAG(units) OVER by_date END AS previous_day,
                 ROUND(AVG(units) OVER (
                   ORDER BY sales_date
                   ROWS BETWEEN 6 PRECEDING AND CURRENT ROW
                 ), 2) AS avg_7,
                 RANK() OVER (
                   PARTITION BY EXTRACT(MONTH FROM sales_date)
                   ORDER BY units DESC
                 ) AS rank_in_month
          FROM daily_units
          WINDOW by_date AS (ORDER BY sales_date)
          ORDER BY sales_date;
      - name: used DENSE_RANK
        message: >-
          No rank is skipped after a tie, so a day with three better days is
          reported as third.
        sql: |
          SELECT sales_date, units,
                 SUM(units) OVER by_date AS running_total,
                 CASE WHEN LAG(sales_date) OVER by_date = sales_date - 1
                      THEN LAG(units) OVER by_date END AS previous_day,
                 ROUND(AVG(units) OVER (
                   ORDER BY sales_date
                   ROWS BETWEEN 6 PRECEDING AND CURRENT ROW
                 ), 2) AS avg_7,
                 DENSE_RANK() OVER (
                   PARTITION BY DATE_TRUNC('month', sales_date)
                   ORDER BY units DESC
                 ) AS rank_in_month
          FROM daily_units
          WINDOW by_date AS (ORDER BY sales_date)
          ORDER BY sales_date;
    also_right:
      - |
        SELECT d.sales_date, d.units,
               (SELECT SUM(units) FROM daily_units
                WHERE sales_date <= d.sales_date) AS running_total,
               y.units AS previous_day,
               (SELECT ROUND(AVG(units), 2) FROM (
                  SELECT units FROM daily_units
                  WHERE sales_date <= d.sales_date
                  ORDER BY sales_date DESC LIMIT 7
                ) AS recent) AS avg_7,
               (SELECT COUNT(*) + 1 FROM daily_units
                WHERE units > d.units
                  AND DATE_TRUNC('month', sales_date)
                    = DATE_TRUNC('month', d.sales_date)) AS rank_in_month
        FROM daily_units AS d
        LEFT JOIN daily_units AS y ON y.sales_date + 1 = d.sales_date
        ORDER BY d.sales_date;
      - |
        SELECT sales_date, units,
               SUM(units) OVER (
                 ORDER BY sales_date ROWS UNBOUNDED PRECEDING
               ) AS running_total,
               MAX(units) OVER (
                 ORDER BY sales_date
                 RANGE BETWEEN INTERVAL '1 day' PRECEDING
                           AND INTERVAL '1 day' PRECEDING
               ) AS previous_day,
               ROUND(1.0 * SUM(units) OVER w / COUNT(*) OVER w, 2) AS avg_7,
               RANK() OVER (
                 PARTITION BY EXTRACT(YEAR FROM sales_date),
                              EXTRACT(MONTH FROM sales_date)
                 ORDER BY -units
               ) AS rank_in_month
        FROM daily_units
        WINDOW w AS (ORDER BY sales_date ROWS 6 PRECEDING)
        ORDER BY 1;
    debrief: |
      For each window, ask three things: which rows belong together, in
      what order, and how far it looks. On a table with gaps, also ask
      whether "how far" is in rows or in days.

      Take care when you store such a report. One late row changes every
      later running total, and can move every rank in its month, so
      reloading that day alone is not enough.
