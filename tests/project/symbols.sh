#!/bin/sh
# Usage: symbols.sh NM INCLUDE_DIR STATIC_LIBRARY SHARED_LIBRARY
# Both libraries export the functions of the public headers and nothing else, and call nothing that
# aborts, exits or prints.
set -eu
nm=$1 include=$2 static=$3 shared=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

names() {
    "$nm" -P "$@" | awk 'NF > 1 && !/:$/ { sub(/@.*/, "", $1); print $1 }' | sort -u
}

cat "$include"/weft/*.h | tr '\n' ' ' | grep -oE 'WEFT_API [a-z][^(;#]*\(' |
    grep -oE 'weft_[a-z0-9_]+\($' | tr -d '(' | sort -u >"$work/declared"
test -s "$work/declared"

names --extern-only --defined-only "$static" >"$work/static"
names --dynamic --defined-only "$shared" >"$work/shared"
diff -u "$work/declared" "$work/static"
diff -u "$work/declared" "$work/shared"

forbidden='abort|_?exit|__assert_fail|(__)?v?f?printf(_chk)?|puts|putchar|perror|stdout|stderr'
if names --undefined-only "$static" | grep -xE "$forbidden"; then
    echo "the library must not abort, exit or print, but it uses the symbols above" >&2
    exit 1
fi
