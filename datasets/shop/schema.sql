-- The warehouse's copy of the shop's orders.
CREATE TABLE dw_orders (
  order_id    INTEGER PRIMARY KEY,
  customer_id INTEGER,
  status      TEXT NOT NULL
    CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
  amount      DECIMAL(10, 2) CHECK (amount >= 0),
  order_date  DATE NOT NULL,
  updated_at  TIMESTAMP NOT NULL
);

-- The orders as the shop's own database has them.
CREATE TABLE src_orders (
  order_id    INTEGER PRIMARY KEY,
  customer_id INTEGER,
  status      TEXT NOT NULL
    CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
  amount      DECIMAL(10, 2) CHECK (amount >= 0),
  order_date  DATE NOT NULL,
  updated_at  TIMESTAMP NOT NULL
);

-- The batch after cleaning: one row per order.
CREATE TABLE clean_stage (
  order_id    INTEGER PRIMARY KEY,
  customer_id INTEGER,
  status      TEXT NOT NULL
    CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
  amount      DECIMAL(10, 2) CHECK (amount >= 0),
  order_date  DATE NOT NULL,
  updated_at  TIMESTAMP NOT NULL
);

-- The batch as it landed: keys may repeat or be missing.
CREATE TABLE orders_stage (
  order_id    INTEGER,
  customer_id INTEGER,
  status      TEXT NOT NULL
    CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
  amount      DECIMAL(10, 2) CHECK (amount >= 0),
  order_date  DATE NOT NULL,
  updated_at  TIMESTAMP NOT NULL,
  load_seq    INTEGER PRIMARY KEY  -- arrival order within the batch
);

-- Customers as they are now. A closed account keeps its row.
CREATE TABLE dw_customers (
  customer_id INTEGER PRIMARY KEY,
  name        TEXT NOT NULL,
  country     TEXT,
  is_deleted  BOOLEAN NOT NULL
);

-- Accounts that were closed or reopened since the last load.
CREATE TABLE customers_stage (
  customer_id INTEGER PRIMARY KEY,
  is_deleted  BOOLEAN NOT NULL
);

-- One row per run of the orders load, and how far it read.
CREATE TABLE load_log (
  run_id       INTEGER PRIMARY KEY,
  status       TEXT NOT NULL CHECK (status IN ('success', 'failed')),
  watermark_at TIMESTAMP NOT NULL
);

-- Paid orders, summed by order date.
CREATE TABLE daily_sales (
  sales_date  DATE PRIMARY KEY,
  paid_orders INTEGER NOT NULL,
  paid_amount DECIMAL(12, 2) NOT NULL
);

CREATE SEQUENCE customer_key_seq START 100;

-- Every version of every customer (a Type 2 dimension). A version is
-- valid from valid_from up to, but not including, valid_to.
CREATE TABLE dim_customer (
  customer_key INTEGER PRIMARY KEY DEFAULT nextval('customer_key_seq'),
  customer_id  INTEGER NOT NULL,
  name         TEXT NOT NULL,
  country      TEXT,
  valid_from   DATE NOT NULL,
  valid_to     DATE NOT NULL,
  is_current   BOOLEAN NOT NULL
);

-- Customers whose profile was saved since the last load.
CREATE TABLE customer_changes (
  customer_id INTEGER PRIMARY KEY,
  name        TEXT NOT NULL,
  country     TEXT,
  changed_on  DATE NOT NULL
);
