#!/bin/sh
# Draws millions of normal random numbers with a WGSL kernel and a formula, and counts them. Then
# makes the picture of a molecule's orbital, as homo.png in the build folder.
#
#   examples/demo.sh [BUILD_DIR]
set -eu

examples=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:-build}" && pwd)
PATH=$build:$PATH
rows=8000000

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
cp "$examples/random.wgsl" "$examples/histogram.wgsl" "$examples/pyrrole.molden" "$scratch"
cd "$scratch"

say() {
    printf '\n# %s\n' "$1"
}

# Shows a command as it would be typed, and runs it.
show() {
    printf '$ %s\n' "$1"
    eval "$1"
}

say "The devices of this machine, best first."
show "weft devices"
device=${WEFT_DEVICE:-$(weft devices | awk 'NR == 1 { print $1 }')}

say "A WGSL kernel fills two arrays of $rows rows with uniform random numbers."
fill="weft run random.wgsl --device $device --threads $rows values=zeros:$rows"
show "$fill seed=1 --save values=u.npy"
show "$fill seed=2 --save values=v.npy"

say "A formula makes them normal, as one fused kernel."
show "weft eval 'sigma * sqrt(-2*log(u)) * cos(2*pi*v)' u=u.npy v=v.npy sigma=1 --device $device -o x.npy"

say "Another kernel counts them, with workgroup memory and atomics."
show "weft run histogram.wgsl --device $device --groups 1024 values=x.npy counts=zeros:16 range=-4,4 > counts.txt"
echo
tr -c '0-9\n' ' ' <counts.txt | awk -v rows=$rows '{
    for (i = 1; i <= NF; i++) {
        bar = ""
        for (k = 0.5; k < 300 * $i / rows; k++) bar = bar "#"
        printf "%5.1f to %4.1f %8d %s\n", (i - 9) / 2, (i - 8) / 2, $i, bar
    }
    within = 100 * ($7 + $8 + $9 + $10) / rows
    printf "\n%.2f%% lie within one sigma. The normal distribution has 68.27%% there.\n", within
    exit (within < 68.2 || within > 68.34)
}'

say "One plan takes a chemistry program's file to a grid, two isosurfaces and a picture."
show "weft orbital pyrrole.molden --mo homo --device $device -o homo.png"
cp homo.png "$build"

say "The picture is ${1:-build}/homo.png."
say "Next: '${1:-build}/weft --help', and add --print-wgsl to 'weft eval' to see a formula's kernel."
