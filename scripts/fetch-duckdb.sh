#!/bin/sh
# Fetches the prebuilt libduckdb that DuckDB's makers publish on npm into the folder given.
set -eu

version=2.0.0-r.1
dest=$1

case "$(uname -s)-$(uname -m)" in
Linux-x86_64)
    platform=linux-x64
    sum=0VdXZQlCnD6oWwJABkp3ihZGBic/6Ora4PQekHv9jwa4Fe2OVcgm0hGtn6yyNGhURVDzZllMITEF98zdo6ussQ==
    ;;
Linux-aarch64)
    platform=linux-arm64
    sum=V+oOWVY8qq7t5Uh+j8Hf+iwb4pLx2GsxAso1oGBP7ubf38QN1FGoPclJ8ByZob+ZcLdSDgwlS7QUbMB9pnCi2A==
    ;;
Darwin-arm64)
    platform=darwin-arm64
    sum=vay0TmtEaUM7Dm7z1nXlxy2KOcwlY3Xq+wAHRbkuOYmJu//qjcZBT7ijT4qE6m5qGyuLSOiq3w36ShCYApL4yg==
    ;;
Darwin-x86_64)
    platform=darwin-x64
    sum=mkPKjf7YR6xk8r5nVyHYjbybrQxMW+mfXJwl2otSKi8bireJV+xaOodyxqzP2cqPB95rpIg1owfYjFfUyLi7NQ==
    ;;
*)
    echo "There is no prebuilt DuckDB for $(uname -s) on $(uname -m). Run make with BUNDLED=1." >&2
    exit 1
    ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo "Fetching the prebuilt DuckDB $version for $platform" >&2
archive=$work/$(cd "$work" && npm pack --silent "@duckdb/node-bindings-$platform@$version")

found=$(node -p 'crypto.createHash("sha512").update(fs.readFileSync(process.argv[1])).digest("base64")' "$archive")
if [ "$found" != "$sum" ]; then
    echo "The download's SHA-512 is $found, but $sum is pinned. Nothing was installed." >&2
    exit 1
fi

tar -xzf "$archive" -C "$work"
mkdir -p "$dest"
mv "$work"/package/libduckdb.* "$dest"
# Written last: the Makefile takes this file as the sign that the fetch finished.
cp "$work/package/LICENSE" "$dest/LICENSE"
