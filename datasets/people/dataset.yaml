# Four stored customers, and a batch with one row of each kind: newer
# (101), equally old (102), older (103) and new (105).
engine: sqlite
schema: schema.sql
rows:
  current_people: current_people.csv
  incoming_people: incoming_people.csv
