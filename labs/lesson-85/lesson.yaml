format: 1
title: Idempotent incremental UPSERT & stale updates
position: 2
dataset: people

intro: |
  An incremental load takes a batch of changes, not the whole source.
  Batches get sent twice, and old rows arrive after new ones. A good
  load gives the same table however that goes.

  It needs just one rule: **add new keys, and take only newer
  versions.** Each incoming row is one of four kinds:

  - **New**: the customer is not stored. Insert it.
  - **Newer** than the stored row: update that row.
  - **Equally old**: keep the stored row.
  - **Older**: keep the stored row.

  The last two are *stale*. Once a batch is loaded, all its rows are
  stale, so replaying it changes nothing. The load is *idempotent*.

  ## Two keys

  `customer_id` is the *business key*: the source's name for a customer,
  and what a load matches on. `customer_key` is the *surrogate key*: a
  number that the warehouse hands out, and that its other tables refer
  to. It must never change.

  ## In SQLite

  - `INSERT ... ON CONFLICT ... DO UPDATE` is the upsert. `excluded` is
    the incoming row.
  - Its `SELECT` needs a `WHERE`, even just `WHERE true`. Otherwise
    SQLite reads `ON` as the start of a join condition.
  - Rows are applied one at a time, so a batch may hold several versions
    of a customer. PostgreSQL would need them deduplicated first.
  - Timestamps are text, as `YYYY-MM-DD HH:MM:SS`, which sorts in time
    order.

  Run the example and its three steps first. They work on a throw-away
  copy and do not count as progress. Then take the six challenges: two
  queries, and four loads that are each run twice.

examples:
  - title: A guarded upsert
    text: |
      This is the whole load. The last `WHERE` is the **version guard**: it
      lets an update through only when the incoming row is newer.

      Ana gets her new name and Eli is added. The rows for Ben and Chen are
      stale and change nothing. The steps take it apart.
    sql: |
      INSERT INTO current_people (customer_id, name, updated_at)
      SELECT customer_id, name, updated_at
      FROM incoming_people
      WHERE true
      ON CONFLICT (customer_id) DO UPDATE
      SET name = excluded.name,
          updated_at = excluded.updated_at
      WHERE excluded.updated_at > current_people.updated_at;

      SELECT customer_key, customer_id, name, updated_at
      FROM current_people
      ORDER BY customer_id;
    steps:
      - title: Look at the source
        text: |
          Put each incoming row beside the stored one. There is one of each
          kind. Before you go on, work out which names the table will end with.
        sql: |
          SELECT i.customer_id, i.name,
                 i.updated_at AS incoming_at,
                 c.updated_at AS stored_at,
                 CASE
                   WHEN c.customer_id IS NULL THEN 'new'
                   WHEN i.updated_at > c.updated_at THEN 'newer'
                   WHEN i.updated_at = c.updated_at THEN 'equal'
                   ELSE 'older'
                 END AS kind
          FROM incoming_people AS i
          LEFT JOIN current_people AS c ON c.customer_id = i.customer_id
          ORDER BY i.customer_id, i.updated_at;

      - title: Run the upsert twice
        text: |
          The two results are the same. On the second run every customer is
          already stored and no row is newer, so the guard turns them all away.

          Eli's key may not be 5. SQLite draws a number for each row that it
          tries to insert, and gaps in a surrogate key do no harm.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > current_people.updated_at;

          SELECT customer_key, customer_id, name, updated_at
          FROM current_people
          ORDER BY customer_id;

          -- The retry.
          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > current_people.updated_at;

          SELECT customer_key, customer_id, name, updated_at
          FROM current_people
          ORDER BY customer_id;

      - title: See that the key survives
        text: |
          Ana was updated in place, so her `customer_key` is still 1.

          `INSERT OR REPLACE` looks like a shorter upsert, but it deletes the
          row and inserts another. In the second result everyone in the batch
          has a new key, and whatever referred to the old keys is cut loose.
          It has no guard either, so Ben and Chen get their stale names.
        sql: |
          SELECT customer_key, customer_id, name, updated_at
          FROM current_people
          ORDER BY customer_id;

          INSERT OR REPLACE INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          ORDER BY customer_id, updated_at;

          SELECT customer_key, customer_id, name, updated_at
          FROM current_people
          ORDER BY customer_id;

labs:
  - id: find-stale
    title: Find the stale rows
    tables: [current_people, incoming_people]
    task: |
      The CRM team doubts that they send us old data. Can you list the stale
      rows in `incoming_people`, so that I can show them?

      - A row is stale when its `updated_at` is the same as, or earlier
        than, that of its customer in `current_people`. Names play no part.
      - A customer who is not stored has no stale rows.
      - The batch may hold several versions of a customer. Compare each with
        the stored row alone, and list every one that is stale.

      Return the incoming row's `customer_id`, `name` and `updated_at`, in
      any order.
    key: [customer_id, updated_at]
    starter: |
      SELECT customer_id, name, updated_at
      FROM incoming_people;
    solution: |
      SELECT i.customer_id, i.name, i.updated_at
      FROM incoming_people AS i
      JOIN current_people AS c ON c.customer_id = i.customer_id
      WHERE i.updated_at <= c.updated_at;
    expected: expected/find-stale.csv
    hints:
      - >-
        Put each incoming row beside the stored row of the same customer.
      - >-
        Join on `customer_id`. An inner join leaves out the new customers,
        which is what you want.
      - >-
        Keep the rows whose incoming `updated_at` is `<=` the stored one, and
        select the incoming columns.
    mistakes:
      - name: missed equal timestamps
        message: >-
          A row with the stored timestamp is stale too. A batch that is sent
          twice is full of them, and this report would show none.
        sql: |
          SELECT i.customer_id, i.name, i.updated_at
          FROM incoming_people AS i
          JOIN current_people AS c ON c.customer_id = i.customer_id
          WHERE i.updated_at < c.updated_at;
      - name: called new customers stale
        message: >-
          A customer with no stored row is new. A load that threw these rows
          away would never gain a customer.
        sql: |
          SELECT i.customer_id, i.name, i.updated_at
          FROM incoming_people AS i
          LEFT JOIN current_people AS c ON c.customer_id = i.customer_id
          WHERE c.customer_id IS NULL OR i.updated_at <= c.updated_at;
      - name: returned the stored row
        message: >-
          These are the values that we hold, not the ones that were sent. The
          CRM team would look for rows that are not in their batch.
        sql: |
          SELECT c.customer_id, c.name, c.updated_at
          FROM incoming_people AS i
          JOIN current_people AS c ON c.customer_id = i.customer_id
          WHERE i.updated_at <= c.updated_at;
      - name: compared with the newest row of any customer
        message: >-
          One customer's recent change would make good updates to everyone
          else look stale. Compare each row with its own customer.
        sql: |
          SELECT i.customer_id, i.name, i.updated_at
          FROM incoming_people AS i
          JOIN current_people AS c ON c.customer_id = i.customer_id
          WHERE i.updated_at <= (SELECT MAX(updated_at) FROM current_people);
    also_right:
      - |
        SELECT * FROM incoming_people AS i
        WHERE EXISTS (
          SELECT 1 FROM current_people AS c
          WHERE c.customer_id = i.customer_id AND c.updated_at >= i.updated_at
        );
      - |
        SELECT customer_id, name, updated_at
        FROM incoming_people AS i
        WHERE unixepoch(updated_at) <= (
          SELECT unixepoch(updated_at) FROM current_people
          WHERE customer_id = i.customer_id
        )
        ORDER BY updated_at DESC;
      - |
        SELECT customer_id, name, updated_at FROM incoming_people
        EXCEPT
        SELECT i.customer_id, i.name, i.updated_at
        FROM incoming_people AS i
        LEFT JOIN current_people AS c USING (customer_id)
        WHERE c.updated_at IS NULL OR i.updated_at > c.updated_at;
    debrief: |
      These are the rows that a version guard turns away without a word.

      Count them on each run. A few are normal. A whole batch of them means
      that a file was sent again, or that the source's clock is wrong.

  - id: predict-upsert
    title: Predict the upsert
    tables: [current_people, incoming_people]
    task: |
      I would like to see the result before we write anything. With one
      query, show `current_people` as it will stand after `incoming_people`
      is loaded.

      - Every customer in either table appears once.
      - Each shows the version with the newest `updated_at`. The batch may
        hold several for one customer, though never two with the same time.
      - When a stored and an incoming version tie, the stored one wins.
      - The name comes from the winning version, even when it is NULL.

      Return `customer_id`, `name` and `updated_at`, in any order.
    key: customer_id
    version: updated_at
    starter: |
      SELECT customer_id, name, updated_at FROM current_people
      UNION ALL
      SELECT customer_id, name, updated_at FROM incoming_people;
    solution: |
      WITH arrivals AS (
        SELECT customer_id, name, updated_at,
               ROW_NUMBER() OVER (
                 PARTITION BY customer_id ORDER BY updated_at DESC
               ) AS rn
        FROM incoming_people
      ), winners AS (
        SELECT a.customer_id, a.name, a.updated_at
        FROM arrivals AS a
        LEFT JOIN current_people AS c ON c.customer_id = a.customer_id
        WHERE a.rn = 1
          AND (c.customer_id IS NULL OR a.updated_at > c.updated_at)
      )
      SELECT customer_id, name, updated_at FROM winners
      UNION ALL
      SELECT customer_id, name, updated_at FROM current_people
      WHERE customer_id NOT IN (SELECT customer_id FROM winners);
    expected: expected/predict-upsert.csv
    hints:
      - >-
        The table ends up as two groups of rows: the incoming rows that win,
        and the stored rows that nothing beat.
      - >-
        An incoming row wins when it is its customer's newest in the batch,
        and that customer is new or the stored row is strictly older.
      - >-
        Put the winners in a `WITH`. Then `UNION ALL` them with the rows of
        `current_people` whose customer is not among them.
    mistakes:
      - name: let the batch win a tie
        message: >-
          An incoming row with the stored timestamp is no newer. If it wins,
          two copies of a version overwrite each other each time one is sent.
        sql: |
          WITH versions AS (
            SELECT customer_id, name, updated_at, true AS is_stored
            FROM current_people
            UNION ALL
            SELECT customer_id, name, updated_at, false
            FROM incoming_people
          ), ranked AS (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id
                     ORDER BY updated_at DESC, is_stored
                   ) AS rn
            FROM versions
          )
          SELECT customer_id, name, updated_at
          FROM ranked
          WHERE rn = 1;
      - name: let the batch always win
        message: >-
          Arriving later does not make a row newer. A delayed batch would roll
          customers back to their old names.
        sql: |
          WITH versions AS (
            SELECT customer_id, name, updated_at, true AS is_stored
            FROM current_people
            UNION ALL
            SELECT customer_id, name, updated_at, false
            FROM incoming_people
          ), ranked AS (
            SELECT *,
                   ROW_NUMBER() OVER (
                     PARTITION BY customer_id
                     ORDER BY is_stored, updated_at DESC
                   ) AS rn
            FROM versions
          )
          SELECT customer_id, name, updated_at
          FROM ranked
          WHERE rn = 1;
      - name: kept both sides of a tie
        message: >-
          When the stored and incoming versions share a timestamp, both come
          out. The table has room for only one, so say which wins.
        sql: |
          WITH versions AS (
            SELECT customer_id, name, updated_at, true AS is_stored
            FROM current_people
            UNION ALL
            SELECT customer_id, name, updated_at, false
            FROM incoming_people
          ), ranked AS (
            SELECT *,
                   RANK() OVER (
                     PARTITION BY customer_id
                     ORDER BY updated_at DESC
                   ) AS rn
            FROM versions
          )
          SELECT customer_id, name, updated_at
          FROM ranked
          WHERE rn = 1;
      - name: assumed one incoming row per customer
        message: >-
          A customer who changed twice in one batch comes out twice, and would
          be counted twice in every join. Pick the newest of their versions.
        sql: |
          SELECT c.customer_id, c.name, c.updated_at
          FROM current_people AS c
          WHERE NOT EXISTS (
            SELECT 1 FROM incoming_people AS i
            WHERE i.customer_id = c.customer_id AND i.updated_at > c.updated_at
          )
          UNION ALL
          SELECT i.customer_id, i.name, i.updated_at
          FROM incoming_people AS i
          LEFT JOIN current_people AS c ON c.customer_id = i.customer_id
          WHERE c.customer_id IS NULL OR i.updated_at > c.updated_at;
    also_right:
      - |
        WITH versions AS (
          SELECT customer_id, name, updated_at, true AS is_stored
          FROM current_people
          UNION ALL
          SELECT customer_id, name, updated_at, false
          FROM incoming_people
        ), ranked AS (
          SELECT *,
                 ROW_NUMBER() OVER (
                   PARTITION BY customer_id
                   ORDER BY updated_at DESC, is_stored DESC
                 ) AS rn
          FROM versions
        )
        SELECT customer_id, name, updated_at
        FROM ranked
        WHERE rn = 1;
      - |
        SELECT customer_id, name, updated_at
        FROM current_people AS c
        WHERE NOT EXISTS (
          SELECT 1 FROM incoming_people
          WHERE customer_id = c.customer_id AND updated_at > c.updated_at
        )
        UNION
        SELECT customer_id, name, updated_at
        FROM incoming_people AS i
        WHERE NOT EXISTS (
          SELECT 1 FROM current_people
          WHERE customer_id = i.customer_id AND updated_at >= i.updated_at
        ) AND NOT EXISTS (
          SELECT 1 FROM incoming_people
          WHERE customer_id = i.customer_id AND updated_at > i.updated_at
        );
      - |
        WITH newest AS (
          SELECT customer_id, MAX(updated_at) AS updated_at
          FROM (
            SELECT customer_id, updated_at FROM current_people
            UNION
            SELECT customer_id, updated_at FROM incoming_people
          )
          GROUP BY customer_id
        )
        SELECT n.customer_id,
               IIF(c.customer_key IS NULL, i.name, c.name) AS name,
               n.updated_at
        FROM newest AS n
        LEFT JOIN current_people AS c USING (customer_id, updated_at)
        LEFT JOIN incoming_people AS i USING (customer_id, updated_at);
      - |
        -- In SQLite, a bare column beside MAX comes from the row with the MAX.
        SELECT customer_id, name, MAX(updated_at) AS updated_at
        FROM (
          SELECT customer_id, name, updated_at FROM current_people
          UNION ALL
          SELECT customer_id, name, updated_at FROM incoming_people
          WHERE (customer_id, updated_at) NOT IN (
            SELECT customer_id, updated_at FROM current_people
          )
        )
        GROUP BY customer_id;
    debrief: |
      You have described the load without running it: the newest version of
      each customer, out of all that we have seen.

      Send the same batch again and none of it is strictly newer, so nothing
      wins. That is why the load in the next challenge is safe to replay.

  - id: guarded-upsert
    title: Write the guarded upsert
    kind: load
    tables: [current_people, incoming_people]
    task: |
      The preview looks right, so please load `incoming_people` into
      `current_people`. The scheduler retries, so running your SQL a second
      time must change nothing.

      - Add the customers that we do not have.
      - Update `name` and `updated_at` only from a strictly newer row.
      - The batch may hold several versions of a customer, in any order,
        though never two with the same time. The newest counts.
      - A NULL name is a real value: it replaces the stored name.
      - Every existing `customer_key` stays as it is. New customers may get
        any unused key.
      - Change nothing else. Customers who are not in the batch stay, and
        so does the batch.
    writes:
      current_people:
        key: customer_id
        version: updated_at
        surrogate: customer_key
    starter: |
      -- This adds new customers, but never updates one.
      INSERT INTO current_people (customer_id, name, updated_at)
      SELECT customer_id, name, updated_at
      FROM incoming_people
      WHERE true
      ON CONFLICT (customer_id) DO NOTHING;
    solution: |
      INSERT INTO current_people (customer_id, name, updated_at)
      SELECT customer_id, name, updated_at
      FROM incoming_people
      WHERE true
      ON CONFLICT (customer_id) DO UPDATE
      SET name = excluded.name,
          updated_at = excluded.updated_at
      WHERE excluded.updated_at > current_people.updated_at;
    expected: expected/guarded-upsert.csv
    hints:
      - >-
        `DO NOTHING` ignores every known customer, and Ana has a newer name.
        You need `DO UPDATE SET ...`.
      - >-
        Inside `DO UPDATE`, `excluded.name` is the incoming value and
        `current_people.name` is the stored one. Set the timestamp as well as
        the name.
      - >-
        End with the guard: `WHERE excluded.updated_at >
        current_people.updated_at`.
    mistakes:
      - name: left out the version guard
        message: >-
          A late row overwrites a newer one, so replaying an old batch rolls
          customers back.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at;
      - name: overwrote on an equal timestamp
        message: >-
          With `>=`, a row that is no newer replaces the stored one. The name
          then depends on which copy was sent last.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at >= current_people.updated_at;
      - name: used INSERT OR REPLACE
        message: >-
          `REPLACE` deletes the row and inserts another with a new
          `customer_key`. Every order that referred to the old key loses its
          customer.
        sql: |
          INSERT OR REPLACE INTO current_people (customer_id, name, updated_at)
          SELECT i.customer_id, i.name, i.updated_at
          FROM incoming_people AS i
          LEFT JOIN current_people AS c ON c.customer_id = i.customer_id
          WHERE c.customer_id IS NULL OR i.updated_at > c.updated_at
          ORDER BY i.updated_at;
      - name: kept the old name in place of NULL
        message: >-
          A customer who cleared their name keeps it in the warehouse, under
          the timestamp of the version that cleared it. Take the incoming name
          as it is.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = COALESCE(excluded.name, current_people.name),
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > current_people.updated_at;
      - name: did not store the new timestamp
        message: >-
          The name moves on but `updated_at` stays behind, so the guard will
          let in a later batch that holds an older name.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name
          WHERE excluded.updated_at > current_people.updated_at;
    also_right:
      - |
        INSERT INTO current_people (customer_id, name, updated_at)
        SELECT customer_id, name, updated_at
        FROM incoming_people
        WHERE true
        ON CONFLICT (customer_id) DO UPDATE
        SET name = excluded.name,
            updated_at = excluded.updated_at
        WHERE excluded.updated_at > current_people.updated_at;

        INSERT INTO current_people (customer_id, name, updated_at)
        SELECT customer_id, name, updated_at
        FROM incoming_people
        WHERE true
        ON CONFLICT (customer_id) DO UPDATE
        SET name = excluded.name,
            updated_at = excluded.updated_at
        WHERE excluded.updated_at > current_people.updated_at;

        SELECT customer_key, customer_id, name, updated_at
        FROM current_people
        ORDER BY customer_id;
      - |
        CREATE TEMP TABLE newest AS
        SELECT * FROM incoming_people AS i
        WHERE updated_at = (
          SELECT MAX(updated_at) FROM incoming_people
          WHERE customer_id = i.customer_id
        );

        UPDATE current_people AS c
        SET name = n.name, updated_at = n.updated_at
        FROM newest AS n
        WHERE n.customer_id = c.customer_id AND n.updated_at > c.updated_at;

        INSERT INTO current_people (customer_id, name, updated_at)
        SELECT customer_id, name, updated_at FROM newest
        WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
      - |
        INSERT OR IGNORE INTO current_people (customer_id, name, updated_at)
        SELECT customer_id, name, updated_at FROM incoming_people;

        UPDATE current_people
        SET (name, updated_at) = (
          SELECT name, updated_at FROM incoming_people AS i
          WHERE i.customer_id = current_people.customer_id
          ORDER BY updated_at DESC
          LIMIT 1
        )
        WHERE updated_at < (
          SELECT MAX(updated_at) FROM incoming_people AS i
          WHERE i.customer_id = current_people.customer_id
        );
      - |
        INSERT OR REPLACE INTO current_people
          (customer_key, customer_id, name, updated_at)
        SELECT c.customer_key, i.customer_id, i.name, i.updated_at
        FROM incoming_people AS i
        LEFT JOIN current_people AS c ON c.customer_id = i.customer_id
        WHERE c.customer_id IS NULL OR i.updated_at > c.updated_at
        ORDER BY i.updated_at;
    debrief: |
      Three things make this load safe: it matches on the business key, it
      updates in place, and it takes only what is strictly newer.

      The guard also settles a batch with several versions of a customer.
      Whichever order SQLite applies them in, the newest is left standing.

  - id: equal-timestamps
    title: Settle equal timestamps
    kind: load
    dataset:
      engine: sqlite
      schema: |
        CREATE TABLE current_people (
          customer_key INTEGER PRIMARY KEY AUTOINCREMENT,
          customer_id  INTEGER NOT NULL UNIQUE,
          name         TEXT,
          updated_at   TIMESTAMP NOT NULL,
          source_seq   INTEGER NOT NULL CHECK (source_seq >= 1)
        );
        CREATE TABLE incoming_people (
          customer_id INTEGER NOT NULL,
          name        TEXT,
          updated_at  TIMESTAMP NOT NULL,
          source_seq  INTEGER NOT NULL CHECK (source_seq >= 1),
          UNIQUE (customer_id, updated_at, source_seq)
        );
        CREATE TABLE people_notes (
          note_id      INTEGER PRIMARY KEY,
          customer_key INTEGER NOT NULL
            REFERENCES current_people (customer_key) ON DELETE CASCADE,
          note         TEXT NOT NULL
        );
      rows:
        current_people: |
          customer_key,customer_id,name,updated_at,source_seq
          1,101,Ana Cotsa,2026-01-26 10:00:00,7
          2,102,Ben Okafor,2026-01-24 12:00:00,5
          3,103,Chen Wei,2026-01-26 08:00:00,6
        incoming_people: |
          customer_id,name,updated_at,source_seq
          101,Ana Costa,2026-01-26 10:00:00,8
          102,B. Okafor,2026-01-24 12:00:00,4
          103,Wei Chen,2026-01-27 01:00:00,1
          105,Eli Hadad,2026-01-27 01:30:00,2
          105,Eli Haddad,2026-01-27 01:30:00,3
        people_notes: |
          note_id,customer_key,note
          1,1,Prefers email
          2,2,Refund agreed
    tables: [current_people, incoming_people, people_notes]
    task: |
      Ana fixed a typo in her name within the same second, and our guard
      threw the fix away as stale. The CRM now sends a `source_seq` with
      each version. Please make the load use it.

      - A version is newer when its `updated_at` is later, or when the times
        are equal and its `source_seq` is higher.
      - The counter starts again when the CRM restarts, so it means nothing
        between different times.
      - If both are equal, the stored row stays. The batch never holds two
        such rows for one customer, but may hold several versions.
      - Leave each customer, new or known, at their newest version: its
        `name` (even NULL), `updated_at` and `source_seq`.

      Keep every existing customer and `customer_key`. Change no other
      table, and take care: deleting a customer deletes their `people_notes`.
      A second run must change nothing.
    writes:
      current_people:
        key: customer_id
        version: [updated_at, source_seq]
        surrogate: customer_key
    starter: |
      -- This guard looks at the timestamp alone.
      INSERT INTO current_people (customer_id, name, updated_at, source_seq)
      SELECT customer_id, name, updated_at, source_seq
      FROM incoming_people
      WHERE true
      ON CONFLICT (customer_id) DO UPDATE
      SET name = excluded.name,
          updated_at = excluded.updated_at,
          source_seq = excluded.source_seq
      WHERE excluded.updated_at > current_people.updated_at;
    solution: |
      INSERT INTO current_people (customer_id, name, updated_at, source_seq)
      SELECT customer_id, name, updated_at, source_seq
      FROM incoming_people
      WHERE true
      ON CONFLICT (customer_id) DO UPDATE
      SET name = excluded.name,
          updated_at = excluded.updated_at,
          source_seq = excluded.source_seq
      WHERE (excluded.updated_at, excluded.source_seq)
          > (current_people.updated_at, current_people.source_seq);
    expected: expected/equal-timestamps.csv
    cases:
      - name: the counter gains a digit
        rows:
          current_people: |
            customer_key,customer_id,name,updated_at,source_seq
            1,101,Ana Cotsa,2026-01-26 10:00:00,9
            2,102,Ben Okafor,2026-01-24 12:00:00,10
          incoming_people: |
            customer_id,name,updated_at,source_seq
            101,Ana Costa,2026-01-26 10:00:00,10
            102,B. Okafor,2026-01-24 12:00:00,9
    hints:
      - >-
        Only the guard needs to change. It must accept the row for 101, reject
        the one for 102, and accept the one for 103 despite its low number.
      - >-
        There are two ways to be newer: a later time, or the same time and a
        higher number.
      - >-
        SQLite compares row values from left to right, so `(a, b) > (x, y)`
        means `a > x OR (a = x AND b > y)`.
    mistakes:
      - name: compared timestamps alone
        message: >-
          A correction made within the same second is thrown away, and the
          typo stays until the customer changes again.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, source_seq)
          SELECT customer_id, name, updated_at, source_seq
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              source_seq = excluded.source_seq
          WHERE excluded.updated_at > current_people.updated_at;
      - name: compared sequence numbers alone
        message: >-
          After the CRM restarts, new versions have low numbers. They would
          all be rejected, and old ones accepted. Compare the time first.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, source_seq)
          SELECT customer_id, name, updated_at, source_seq
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              source_seq = excluded.source_seq
          WHERE excluded.source_seq > current_people.source_seq;
      - name: required both parts to advance
        message: >-
          A later version is newer whatever its number. Demanding a higher
          number too would freeze customers after a restart of the CRM.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, source_seq)
          SELECT customer_id, name, updated_at, source_seq
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              source_seq = excluded.source_seq
          WHERE excluded.updated_at >= current_people.updated_at
            AND excluded.source_seq > current_people.source_seq;
      - name: accepted either part being greater
        message: >-
          An old version with a high number would overwrite a newer one. The
          number counts only when the times are equal.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, source_seq)
          SELECT customer_id, name, updated_at, source_seq
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              source_seq = excluded.source_seq
          WHERE excluded.updated_at > current_people.updated_at
             OR excluded.source_seq > current_people.source_seq;
      - name: lost notes to REPLACE
        message: >-
          `REPLACE` deletes the stored row before it inserts the new one. The
          delete cascades, and the notes on that customer are gone for good.
        sql: |
          INSERT OR REPLACE INTO current_people
          SELECT c.customer_key, i.customer_id, i.name, i.updated_at, i.source_seq
          FROM incoming_people AS i
          LEFT JOIN current_people AS c ON c.customer_id = i.customer_id
          WHERE c.customer_id IS NULL
             OR (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq)
          ORDER BY i.updated_at, i.source_seq;
    also_right:
      - |
        INSERT INTO current_people (customer_id, name, updated_at, source_seq)
        SELECT customer_id, name, updated_at, source_seq
        FROM incoming_people
        WHERE true
        ON CONFLICT (customer_id) DO UPDATE
        SET name = excluded.name,
            updated_at = excluded.updated_at,
            source_seq = excluded.source_seq
        WHERE excluded.updated_at > current_people.updated_at
           OR (excluded.updated_at = current_people.updated_at
               AND excluded.source_seq > current_people.source_seq);
      - |
        CREATE TEMP TABLE newest AS
        SELECT * FROM (
          SELECT *, ROW_NUMBER() OVER (
            PARTITION BY customer_id ORDER BY updated_at DESC, source_seq DESC
          ) AS rn
          FROM incoming_people
        )
        WHERE rn = 1;

        UPDATE current_people AS c
        SET name = n.name, updated_at = n.updated_at, source_seq = n.source_seq
        FROM newest AS n
        WHERE n.customer_id = c.customer_id
          AND CASE WHEN n.updated_at = c.updated_at
                   THEN n.source_seq > c.source_seq
                   ELSE n.updated_at > c.updated_at END;

        INSERT INTO current_people (customer_id, name, updated_at, source_seq)
        SELECT customer_id, name, updated_at, source_seq FROM newest
        WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
      - |
        INSERT OR IGNORE INTO current_people
        SELECT NULL, customer_id, name, updated_at, source_seq
        FROM incoming_people;

        UPDATE current_people AS c
        SET (name, updated_at, source_seq) = (
          SELECT name, updated_at, source_seq FROM incoming_people AS i
          WHERE i.customer_id = c.customer_id
          ORDER BY updated_at DESC, source_seq DESC
          LIMIT 1
        )
        WHERE EXISTS (
          SELECT 1 FROM incoming_people AS i
          WHERE i.customer_id = c.customer_id
            AND (i.updated_at, i.source_seq) > (c.updated_at, c.source_seq)
        );
    debrief: |
      A guard works only if it can put any two versions in order. When the
      clock is too coarse for that, the version becomes a pair.

      Take the tie-breaker from the source, and store it. Arrival order will
      not do across batches, because a replay makes old rows arrive last.

  - id: delete-events
    title: Load delete events
    kind: load
    dataset:
      engine: sqlite
      schema: |
        CREATE TABLE current_people (
          customer_key INTEGER PRIMARY KEY AUTOINCREMENT,
          customer_id  INTEGER NOT NULL UNIQUE,
          name         TEXT,
          updated_at   TIMESTAMP NOT NULL,
          is_deleted   INTEGER NOT NULL CHECK (is_deleted IN (0, 1))
        );
        CREATE TABLE incoming_people (
          customer_id INTEGER NOT NULL,
          name        TEXT,
          updated_at  TIMESTAMP NOT NULL,
          op          TEXT NOT NULL CHECK (op IN ('upsert', 'delete')),
          UNIQUE (customer_id, updated_at)
        );
        CREATE TABLE people_notes (
          note_id      INTEGER PRIMARY KEY,
          customer_key INTEGER NOT NULL
            REFERENCES current_people (customer_key) ON DELETE CASCADE,
          note         TEXT NOT NULL
        );
      rows:
        current_people: |
          customer_key,customer_id,name,updated_at,is_deleted
          1,101,Ana Costa,2026-01-26 10:00:00,0
          2,102,Ben Okafor,2026-01-24 12:00:00,0
          3,103,,2026-01-26 09:00:00,1
          4,104,,2026-01-21 14:00:00,1
        incoming_people: |
          customer_id,name,updated_at,op
          101,,2026-01-25 16:00:00,delete
          102,,2026-01-26 13:00:00,delete
          103,Chen Wei,2026-01-26 08:00:00,upsert
          104,Dara Novak,2026-01-26 18:00:00,upsert
          106,,2026-01-26 20:00:00,delete
        people_notes: |
          note_id,customer_key,note
          1,1,Prefers email
          2,2,Refund agreed
      assume:
        - |
          SELECT * FROM current_people
          WHERE is_deleted = 1 AND name IS NOT NULL
        - |
          SELECT * FROM incoming_people
          WHERE op = 'delete' AND name IS NOT NULL
      repair: |
        UPDATE current_people SET name = NULL WHERE is_deleted = 1;
        UPDATE incoming_people SET name = NULL WHERE op = 'delete';
    tables: [current_people, incoming_people, people_notes]
    task: |
      The CRM has started to send deletes: each incoming row now has an `op`
      of `upsert` or `delete`. Last week a late update brought a deleted
      customer back. Please write a load that cannot do that.

      For each customer, only the newest event counts, and only if it is
      strictly newer than the stored row. A customer's events can come in
      any order, and never share a time with each other.

      - A `delete` leaves a **tombstone**: the row stays, with `is_deleted`
        1, a NULL `name` and the event's `updated_at`. A delete event's own
        name is always NULL.
      - An `upsert` stores its `name` (even NULL) and `updated_at`, with
        `is_deleted` 0. It can reopen a deleted account.
      - Both apply to tombstones as to any other row. Both add a row for an
        unknown customer, so even their delete is remembered.

      Keep every existing row and `customer_key`. Change no other table:
      `people_notes` must survive. A second run must change nothing.
    writes:
      current_people:
        key: customer_id
        version: updated_at
        surrogate: customer_key
    starter: |
      -- This load ignores the deletes.
      INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
      SELECT customer_id, name, updated_at, 0
      FROM incoming_people
      WHERE op = 'upsert'
      ON CONFLICT (customer_id) DO UPDATE
      SET name = excluded.name,
          updated_at = excluded.updated_at,
          is_deleted = excluded.is_deleted
      WHERE excluded.updated_at > current_people.updated_at;
    solution: |
      INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
      SELECT customer_id, name, updated_at, op = 'delete'
      FROM incoming_people
      WHERE true
      ON CONFLICT (customer_id) DO UPDATE
      SET name = excluded.name,
          updated_at = excluded.updated_at,
          is_deleted = excluded.is_deleted
      WHERE excluded.updated_at > current_people.updated_at;
    expected: expected/delete-events.csv
    hints:
      - >-
        If you removed the row of a deleted customer, what would a late update
        be compared with?
      - >-
        A delete is just another version of the customer, so one guarded
        upsert can handle both kinds of event.
      - >-
        In SQLite `op = 'delete'` gives 1 or 0. Select it as `is_deleted`, and
        copy that column in `DO UPDATE` with the others.
    mistakes:
      - name: removed the deleted rows
        message: >-
          With the row gone, nothing remembers the delete, and the next late
          update inserts the customer again. The delete also cascades into
          their notes.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
          SELECT customer_id, name, updated_at, op = 'delete'
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              is_deleted = excluded.is_deleted
          WHERE excluded.updated_at > current_people.updated_at;

          DELETE FROM current_people WHERE is_deleted = 1;
      - name: let a stale delete through
        message: >-
          A delete needs the guard too. Otherwise replaying an old one closes
          an account that has since been reopened.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
          SELECT customer_id, name, updated_at, op = 'delete'
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              is_deleted = excluded.is_deleted
          WHERE excluded.updated_at > current_people.updated_at
             OR excluded.is_deleted = 1;
      - name: ignored deletes of unknown customers
        message: >-
          A delete can overtake the insert that it cancels. With no tombstone
          waiting, that insert arrives tomorrow and creates a customer who
          should be gone.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
          SELECT customer_id, name, updated_at, op = 'delete'
          FROM incoming_people
          WHERE op = 'upsert'
             OR customer_id IN (SELECT customer_id FROM current_people)
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              is_deleted = excluded.is_deleted
          WHERE excluded.updated_at > current_people.updated_at;
      - name: never reopened an account
        message: >-
          A tombstone should block older events only. A customer who really
          does come back would stay deleted for ever.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
          SELECT customer_id, name, updated_at, op = 'delete'
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              is_deleted = MAX(excluded.is_deleted, current_people.is_deleted)
          WHERE excluded.updated_at > current_people.updated_at;
      - name: let a stale update revive a customer
        message: >-
          An update from before the delete brings the customer back, name and
          all. Compare it with the time on the tombstone.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
          SELECT customer_id, name, updated_at, op = 'delete'
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at,
              is_deleted = excluded.is_deleted
          WHERE excluded.updated_at > current_people.updated_at
             OR excluded.is_deleted < current_people.is_deleted;
    also_right:
      - |
        INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
        SELECT customer_id, name, updated_at, 0
        FROM incoming_people
        WHERE op = 'upsert'
        ON CONFLICT (customer_id) DO UPDATE
        SET name = excluded.name,
            updated_at = excluded.updated_at,
            is_deleted = 0
        WHERE excluded.updated_at > current_people.updated_at;

        INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
        SELECT customer_id, NULL, updated_at, 1
        FROM incoming_people
        WHERE op = 'delete'
        ON CONFLICT (customer_id) DO UPDATE
        SET name = NULL,
            updated_at = excluded.updated_at,
            is_deleted = 1
        WHERE excluded.updated_at > current_people.updated_at;
      - |
        CREATE TEMP TABLE newest AS
        SELECT * FROM incoming_people AS i
        WHERE updated_at = (
          SELECT MAX(updated_at) FROM incoming_people
          WHERE customer_id = i.customer_id
        );

        UPDATE current_people AS c
        SET name = n.name, updated_at = n.updated_at,
            is_deleted = CASE n.op WHEN 'delete' THEN 1 ELSE 0 END
        FROM newest AS n
        WHERE n.customer_id = c.customer_id AND n.updated_at > c.updated_at;

        INSERT INTO current_people (customer_id, name, updated_at, is_deleted)
        SELECT customer_id, name, updated_at, IIF(op = 'delete', 1, 0)
        FROM newest
        WHERE customer_id NOT IN (SELECT customer_id FROM current_people);
      - |
        INSERT OR IGNORE INTO current_people
          (customer_id, name, updated_at, is_deleted)
        SELECT customer_id, name, updated_at, op <> 'upsert'
        FROM incoming_people;

        UPDATE current_people
        SET (name, updated_at, is_deleted) = (
          SELECT name, updated_at, op <> 'upsert' FROM incoming_people AS i
          WHERE i.customer_id = current_people.customer_id
          ORDER BY updated_at DESC
          LIMIT 1
        )
        WHERE updated_at < (
          SELECT MAX(updated_at) FROM incoming_people AS i
          WHERE i.customer_id = current_people.customer_id
        );
    debrief: |
      A tombstone is a version like any other. It keeps the key and the
      time, which is all that the guard needs, and gives up the name.

      Tombstones can be purged, but only once no older event can still
      arrive or be replayed.

  - id: atomic-checkpoint
    title: Move the checkpoint atomically
    kind: load
    dataset:
      engine: sqlite
      schema: |
        CREATE TABLE current_people (
          customer_key INTEGER PRIMARY KEY AUTOINCREMENT,
          customer_id  INTEGER NOT NULL UNIQUE,
          name         TEXT,
          updated_at   TIMESTAMP NOT NULL
        );
        CREATE TABLE incoming_people (
          customer_id INTEGER NOT NULL,
          name        TEXT,
          updated_at  TIMESTAMP NOT NULL,
          UNIQUE (customer_id, updated_at)
        );
        CREATE TABLE people_notes (
          note_id      INTEGER PRIMARY KEY,
          customer_key INTEGER NOT NULL
            REFERENCES current_people (customer_key) ON DELETE CASCADE,
          note         TEXT NOT NULL
        );
        CREATE TABLE load_checkpoint (
          id             INTEGER PRIMARY KEY CHECK (id = 1),
          loaded_through TIMESTAMP NOT NULL
        );
      rows:
        current_people: |
          customer_key,customer_id,name,updated_at
          1,101,Ana Costa,2026-01-26 10:00:00
          2,102,Ben Okafor,2026-01-24 12:00:00
          3,103,Chen Wei,2026-01-26 12:00:00
        incoming_people: |
          customer_id,name,updated_at
          100,Test Account,2026-01-20 09:00:00
          102,Benjamin Okafor,2026-01-26 11:40:00
          103,Chen Wei,2026-01-26 12:00:00
          101,Ana Costa Silva,2026-01-26 15:00:00
          105,Eli Haddad,2026-01-27 01:30:00
        people_notes: |
          note_id,customer_key,note
          1,1,Prefers email
          2,2,Refund agreed
        load_checkpoint: |
          id,loaded_through
          1,2026-01-26 12:00:00
      assume:
        - |
          SELECT 'load_checkpoint is empty' AS problem
          WHERE NOT EXISTS (SELECT 1 FROM load_checkpoint)
      repair: |
        INSERT OR IGNORE INTO load_checkpoint (id, loaded_through)
        SELECT 1, COALESCE(MAX(updated_at), '2026-01-26 12:00:00')
        FROM current_people;
    tables: [current_people, incoming_people, people_notes, load_checkpoint]
    task: |
      `incoming_people` is now a log that keeps growing, and the one row of
      `load_checkpoint` says how far we have loaded it. Last night the job
      moved the checkpoint and then crashed, so we lost the rows in between.
      Please write one that is all or nothing.

      1. **Read** the rows whose `updated_at` is at or after
         `loaded_through` less one hour. Ignore earlier rows, even those of
         customers that we do not have.
      2. **Load** them into `current_people`. Add new customers, and take
         `name` (even NULL) and `updated_at` from each customer's newest
         row, if it is strictly newer than the stored one.
      3. **Move** `loaded_through` to the greatest `updated_at` that you
         read, stale rows included. It never moves back, and it stays put
         if you read nothing.

      If the job stops after any statement, both tables must be as they were
      before it, or both fully loaded. A second run must change nothing.

      Keep every existing customer and `customer_key`, and leave the log and
      `people_notes` alone. Times are text, as `YYYY-MM-DD HH:MM:SS`.
    writes:
      current_people:
        key: customer_id
        version: updated_at
        surrogate: customer_key
      load_checkpoint:
        key: id
    atomic: true
    starter: |
      -- This has no replay window, and never moves the checkpoint.
      INSERT INTO current_people (customer_id, name, updated_at)
      SELECT customer_id, name, updated_at
      FROM incoming_people
      WHERE updated_at > (SELECT loaded_through FROM load_checkpoint)
      ON CONFLICT (customer_id) DO UPDATE
      SET name = excluded.name,
          updated_at = excluded.updated_at
      WHERE excluded.updated_at > current_people.updated_at;
    solution: |
      BEGIN;

      INSERT INTO current_people (customer_id, name, updated_at)
      SELECT customer_id, name, updated_at
      FROM incoming_people
      WHERE updated_at >= (
        SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint
      )
      ON CONFLICT (customer_id) DO UPDATE
      SET name = excluded.name,
          updated_at = excluded.updated_at
      WHERE excluded.updated_at > current_people.updated_at;

      UPDATE load_checkpoint
      SET loaded_through = MAX(
        loaded_through,
        COALESCE(
          (SELECT MAX(updated_at) FROM incoming_people),
          loaded_through
        )
      );

      COMMIT;
    expected:
      current_people: expected/atomic-checkpoint-current_people.csv
      load_checkpoint: expected/atomic-checkpoint-load_checkpoint.csv
    hints:
      - >-
        The window starts at `datetime(loaded_through, '-1 hour')`. Load
        before you move the checkpoint, or the window moves with it.
      - >-
        Put both statements between `BEGIN` and `COMMIT`.
      - >-
        The newest row of the log may be older than the checkpoint, and the
        log may be empty. Update the checkpoint only `WHERE` the greatest
        `updated_at` in the log is later than it.
    mistakes:
      - name: used no transaction
        message: >-
          A crash between the statements leaves the customers and the
          checkpoint out of step, so nobody can trust the checkpoint to say
          what is loaded. Wrap both in `BEGIN` and `COMMIT`.
        sql: |
          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE updated_at >= (
            SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint
          )
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > current_people.updated_at;

          UPDATE load_checkpoint
          SET loaded_through = MAX(
            loaded_through,
            COALESCE(
              (SELECT MAX(updated_at) FROM incoming_people),
              loaded_through
            )
          );
      - name: moved the checkpoint first
        message: >-
          The window is then measured from the new checkpoint. Rows more than
          an hour behind it are skipped, and no later run reads them.
        sql: |
          BEGIN;

          UPDATE load_checkpoint
          SET loaded_through = MAX(
            loaded_through,
            COALESCE(
              (SELECT MAX(updated_at) FROM incoming_people),
              loaded_through
            )
          );

          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE updated_at >= (
            SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint
          )
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > current_people.updated_at;

          COMMIT;
      - name: left out the replay window
        message: >-
          A row that reached the log late is stamped before the checkpoint.
          Without the extra hour, no run ever loads it.
        sql: |
          BEGIN;

          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE updated_at >= (
            SELECT loaded_through FROM load_checkpoint
          )
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > current_people.updated_at;

          UPDATE load_checkpoint
          SET loaded_through = MAX(
            loaded_through,
            COALESCE(
              (SELECT MAX(updated_at) FROM incoming_people),
              loaded_through
            )
          );

          COMMIT;
      - name: read the whole log
        message: >-
          Each run takes longer than the last, and rows from long ago are
          loaded again, including customers who were removed on purpose.
        sql: |
          BEGIN;

          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE true
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > current_people.updated_at;

          UPDATE load_checkpoint
          SET loaded_through = MAX(
            loaded_through,
            COALESCE(
              (SELECT MAX(updated_at) FROM incoming_people),
              loaded_through
            )
          );

          COMMIT;
      - name: let the checkpoint move back
        message: >-
          When the log holds only older rows, the checkpoint slides back, and
          the next run reads rows that were meant to stay behind it.
        sql: |
          BEGIN;

          INSERT INTO current_people (customer_id, name, updated_at)
          SELECT customer_id, name, updated_at
          FROM incoming_people
          WHERE updated_at >= (
            SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint
          )
          ON CONFLICT (customer_id) DO UPDATE
          SET name = excluded.name,
              updated_at = excluded.updated_at
          WHERE excluded.updated_at > current_people.updated_at;

          UPDATE load_checkpoint
          SET loaded_through = COALESCE(
            (SELECT MAX(updated_at) FROM incoming_people),
            loaded_through
          );

          COMMIT;
      - name: lost notes to REPLACE
        message: >-
          `REPLACE` deletes the stored row before it inserts the new one. The
          delete cascades, and the notes on that customer are gone for good.
        sql: |
          BEGIN;

          INSERT OR REPLACE INTO current_people
          SELECT c.customer_key, i.customer_id, i.name, i.updated_at
          FROM incoming_people AS i
          CROSS JOIN load_checkpoint AS k
          LEFT JOIN current_people AS c ON c.customer_id = i.customer_id
          WHERE i.updated_at >= datetime(k.loaded_through, '-1 hour')
            AND (c.customer_id IS NULL OR i.updated_at > c.updated_at)
          ORDER BY i.updated_at;

          UPDATE load_checkpoint
          SET loaded_through = MAX(
            loaded_through,
            COALESCE(
              (SELECT MAX(updated_at) FROM incoming_people),
              loaded_through
            )
          );

          COMMIT;
    also_right:
      - |
        BEGIN;

        INSERT INTO current_people (customer_id, name, updated_at)
        SELECT customer_id, name, updated_at
        FROM incoming_people, load_checkpoint
        WHERE unixepoch(loaded_through) - unixepoch(updated_at) <= 3600
        ON CONFLICT (customer_id) DO UPDATE
        SET name = excluded.name,
            updated_at = excluded.updated_at
        WHERE excluded.updated_at > current_people.updated_at;

        UPDATE load_checkpoint
        SET loaded_through = (SELECT MAX(updated_at) FROM incoming_people)
        WHERE loaded_through < (SELECT MAX(updated_at) FROM incoming_people);

        COMMIT;
      - |
        CREATE TEMP TABLE newest AS
        SELECT * FROM incoming_people AS i
        WHERE updated_at = (
          SELECT MAX(updated_at) FROM incoming_people
          WHERE customer_id = i.customer_id
        ) AND updated_at >= (
          SELECT datetime(loaded_through, '-1 hour') FROM load_checkpoint
        );

        BEGIN;

        UPDATE load_checkpoint
        SET loaded_through = (SELECT MAX(updated_at) FROM newest)
        WHERE EXISTS (SELECT 1 FROM newest WHERE updated_at > loaded_through);

        UPDATE current_people AS c
        SET name = n.name, updated_at = n.updated_at
        FROM newest AS n
        WHERE n.customer_id = c.customer_id AND n.updated_at > c.updated_at;

        INSERT INTO current_people (customer_id, name, updated_at)
        SELECT customer_id, name, updated_at FROM newest
        WHERE customer_id NOT IN (SELECT customer_id FROM current_people);

        COMMIT;
      - |
        BEGIN IMMEDIATE;

        WITH replay AS (
          SELECT i.* FROM incoming_people AS i
          JOIN load_checkpoint AS k
            ON datetime(i.updated_at, '+60 minutes') >= k.loaded_through
        )
        INSERT INTO current_people (customer_id, name, updated_at)
        SELECT customer_id, name, updated_at
        FROM replay
        WHERE true
        ON CONFLICT (customer_id) DO UPDATE
        SET name = excluded.name,
            updated_at = excluded.updated_at
        WHERE excluded.updated_at > current_people.updated_at;

        INSERT INTO load_checkpoint (id, loaded_through)
        SELECT 1, updated_at FROM incoming_people WHERE true
        ON CONFLICT (id) DO UPDATE
        SET loaded_through = MAX(loaded_through, excluded.loaded_through);

        COMMIT;
    debrief: |
      Each part covers a different failure:

      - The replay window catches rows that arrive late.
      - The version guard makes it harmless to read a row twice.
      - The transaction keeps the checkpoint true after a crash.

      If the checkpoint lives outside the database, move it last. A crash
      then costs only a replay, which this load can take.
