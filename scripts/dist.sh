#!/bin/sh
# Makes dist/: a relocatable archive and a Python wheel, from what `make build` left.
set -eu

version=$(target/release/sqldrill --version | cut -d ' ' -f 2)
name=sqldrill-$version-$(rustc -vV | sed -n 's/^host: //p')
stage=target/dist/$name
rm -rf target/dist dist
mkdir -p dist "$stage/bin" "$stage/share/man/man1" "$stage/share/completions"

cp target/release/sqldrill "$stage/bin"
cp -R README.md CHANGELOG.md ARCHITECTURE.md LICENSE docs "$stage"
target/release/sqldrill man >"$stage/share/man/man1/sqldrill.1"
for shell in bash zsh fish; do
    target/release/sqldrill completions $shell >"$stage/share/completions/sqldrill.$shell"
done
if [ -n "${DUCKDB_LIB_DIR:-}" ]; then
    mkdir -p "$stage/lib/sqldrill"
    cp "$DUCKDB_LIB_DIR"/libduckdb.* "$stage/lib/sqldrill"
    [ ! -f "$DUCKDB_LIB_DIR/LICENSE" ] || cp "$DUCKDB_LIB_DIR/LICENSE" "$stage/lib/sqldrill/LICENSE-duckdb"
fi
# The embedded PostgreSQL's licences come with its crate.
manifest=$(cargo metadata --locked --format-version 1 | tr ',' '\n' | grep '"manifest_path":.*liboliphaunt-wasix-portable' | cut -d '"' -f 4)
cp -R "$(dirname "$manifest")/THIRD_PARTY_LICENSES" "$stage"
tar -czf "dist/$name.tar.gz" -C target/dist "$name"

# maturin reads the binary's symbols to choose the wheel's platform tag, and puts into the wheel any
# library that the tag does not promise.
tools=$PWD/target/dist/tools
python3 -m venv "$tools"
PATH=$tools/bin:$tools/Scripts:$PATH
python -m pip install --quiet 'maturin>=1.9,<2' 'patchelf; sys_platform == "linux"'
maturin build --release --locked --out dist ${DUCKDB_LIB_DIR:+--no-default-features}
ls -l dist
