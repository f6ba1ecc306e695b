// What both pair kernels share. Before it, the host writes the formula as functions of a Row and a
// Column, which are the points' records, and the constants in capitals.

struct Launch {
    rows: u32,
    columns: u32,
    strip: u32, // the columns that a workgroup sums
    strips: u32,
    // A pair is left out if its column less its row, counted in this launch, is in this range.
    first_omitted: i32,
    last_omitted: i32,
}

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(2) var<storage> rows: array<Row>;
@group(0) @binding(3) var<storage> columns: array<Column>;
@group(0) @binding(4) var<storage, read_write> results: array<Real>;

// Each of these asks about the pairs on the diagonals from `first` to `last`.
fn omits_all(first: i32, last: i32) -> bool {
    return (first >= launch.first_omitted) & (last <= launch.last_omitted);
}

fn omits_any(first: i32, last: i32) -> bool {
    return (last >= launch.first_omitted) & (first <= launch.last_omitted);
}
