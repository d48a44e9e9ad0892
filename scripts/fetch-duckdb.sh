#!/bin/sh
# Fetches the prebuilt libduckdb that DuckDB's makers publish on npm into the folder given.
set -eu

version=2.0.1-r.2
dest=$1

case "$(uname -s)-$(uname -m)" in
Linux-x86_64)
    platform=linux-x64
    sum=vbakzlXbmQXNPOuXLnqOX5V4TXHuv5DqsPjE5HNfjyGVNjFBYD1aaoBII05jE7Kg9yOE6IF64Pr4mO95aHG5oA==
    ;;
Linux-aarch64)
    platform=linux-arm64
    sum=yg7S+zEBjvqlo72xgOhpl17zEuGmw30mhXSZ/P1SpUwjoBmy1WEUJINyMCJbgpbU05wwh1MrJQ7uAu7eHmrIzQ==
    ;;
Darwin-arm64)
    platform=darwin-arm64
    sum=vQMSAU2WUKIaKzHzRTki8FQtY/UEMvyd9hPE839OT1kFvGT037qdRPcjK7PY0zI4c9BzSpdrvL6yizp+H067eA==
    ;;
Darwin-x86_64)
    platform=darwin-x64
    sum=hKLu8XAlRyCLVlluq+O+92KHnMxaQILtTU1NpjePDXktjzMFQZxeKuJoqgEn8GLuvmKGOYmrIvd5x1sQ2WzctQ==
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
