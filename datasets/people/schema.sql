-- The newest known version of each customer. Other tables refer to
-- customer_key; the source system knows only customer_id.
CREATE TABLE current_people (
  customer_key INTEGER PRIMARY KEY AUTOINCREMENT,
  customer_id  INTEGER NOT NULL UNIQUE,
  name         TEXT,
  updated_at   TIMESTAMP NOT NULL  -- text, 'YYYY-MM-DD HH:MM:SS'
);

-- The batch. It may hold several versions of one customer.
CREATE TABLE incoming_people (
  customer_id INTEGER NOT NULL,
  name        TEXT,
  updated_at  TIMESTAMP NOT NULL,
  UNIQUE (customer_id, updated_at)
);
