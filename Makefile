# Bare cargo compiles DuckDB from source, which takes half an hour. These targets link the
# prebuilt library. BUNDLED=1 compiles it in after all.

PREBUILT := $(CURDIR)/target/duckdb-2.0.1

ifndef BUNDLED
ifndef DUCKDB_LIB_DIR
ifeq ($(shell command -v npm)$(wildcard $(PREBUILT)/LICENSE),)
$(warning npm is not installed, so DuckDB will be compiled from source. That takes about half an hour.)
BUNDLED := 1
else
export DUCKDB_LIB_DIR := $(PREBUILT)
DUCKDB := $(PREBUILT)/LICENSE
endif
endif
endif

FLAGS := --release --locked $(if $(BUNDLED),,--no-default-features)

.PHONY: run build test lint bench dist picture test-postgres

run: build
	@target/release/sqldrill $(ARGS)

build: $(DUCKDB)
	cargo build $(FLAGS)

test: $(DUCKDB)
	cargo test $(FLAGS) $(ARGS)

# Needs psql, pg_dump and a server, all of version 18: PGHOST, PGPORT and PGUSER say where.
test-postgres: $(DUCKDB)
	cargo test $(FLAGS) --test suite -- --ignored $(ARGS)

lint: $(DUCKDB)
	cargo fmt --check
	cargo clippy $(FLAGS) --all-targets -- -D warnings

bench: $(DUCKDB)
	cargo bench $(filter-out --release,$(FLAGS)) --bench interfaces -- $(ARGS)

dist: build
	scripts/dist.sh

picture: build
	scripts/picture.py

$(PREBUILT)/LICENSE:
	scripts/fetch-duckdb.sh $(PREBUILT)
