# Every field is described in sqldrill's docs/lesson-format.md.
# yaml-language-server: $schema=lesson.schema.json
format: 1
title: {{ title | tojson }}
intro: |
  Say here, in Markdown, what this lesson is about.

dataset:
  engine: {{ engine }}
  # Hidden data holds whatever the schema allows: NULLs, duplicates, empty tables.
  schema: schema.sql
{%- for proposal in proposals %}
  # {{ proposal }}
{%- endfor %}
{%- if tables %}
  rows:
{%- for name in tables %}
    {{ name | tojson }}: {{ name }}.csv
{%- endfor %}
{%- endif %}
  # A rule that the schema cannot state goes here, as a query that must return no rows.
  # assume:
  #   - SELECT * FROM {{ table }} WHERE ...

labs:
  - id: {{ id }}
    title: {{ ("Count rows by " ~ column) | tojson }}
    # State every rule that hidden data tests. `sqldrill check` lists what that data holds.
    task: |
      Return each value of `{{ column }}` in `{{ table }}` once, with the number of rows
      that have it as `row_count`. NULL counts as a value. Any order will do.
    key: [{{ column_name | tojson }}]
    starter: |
      SELECT {{ column }}
      FROM {{ table }};
    solution: |
      SELECT {{ column }}, COUNT(*) AS row_count
      FROM {{ table }}
      GROUP BY {{ column }};
    # The solution's output on the visible rows. `sqldrill check --update` rewrites it.
    expected: expected/{{ id }}.csv
    hints:
      - GROUP BY gives one row for each value, and COUNT(*) counts the rows behind it.
    # An answer that behaves like one of these gets its message.
    mistakes:
      - name: left out the values that occur once
        sql: |
          SELECT {{ column }}, COUNT(*) AS row_count
          FROM {{ table }}
          GROUP BY {{ column }}
          HAVING COUNT(*) > 1;
        message: A value that occurs once belongs in the result too.
    debrief: |
      Shown after a pass: say what the learner has just practised.
