
// A workgroup sums a block of rows over a strip of columns. Each thread holds HELD rows, one or
// four, and the columns pass through the tile. The host joins the strips' sums.

const BLOCK = THREADS * HELD;
const APART = vec4(0, 1, 2, 3) * i32(THREADS); // are a thread's rows

alias Rows = array<Row, 4>;
alias Sums = vec4<Real>;

var<workgroup> tile: array<Column, TILE>;
var<workgroup> totals: array<Real, THREADS>;

fn hold(first: u32) -> Rows {
    if HELD == 1 {
        return Rows(rows[first], Row(), Row(), Row());
    }
    return Rows(rows[first], rows[first + THREADS], rows[first + 2 * THREADS],
                rows[first + 3 * THREADS]);
}

fn add_column(sums: Sums, held: Rows, column: Column) -> Sums {
    let first = add_pair(sums.x, held[0], column);
    if HELD == 1 {
        return Sums(first, 0, 0, 0);
    }
    return Sums(first, add_pair(sums.y, held[1], column), add_pair(sums.z, held[2], column),
                add_pair(sums.w, held[3], column));
}

fn add_four_columns(sums: Sums, held: Rows, k: u32) -> Sums {
    let half = add_column(add_column(sums, held, tile[k]), held, tile[k + 1]);
    return add_column(add_column(half, held, tile[k + 2]), held, tile[k + 3]);
}

// A light formula would feel the loop's own instructions, and drivers unroll too little.
const STEP = select(1u, 8u, HELD > 1 && TILE >= 8);

fn sum_whole_tile(held: Rows) -> Sums {
    var sums = Sums();
    for (var k = 0u; k < TILE; k += STEP) {
        if STEP == 1 {
            sums = add_column(sums, held, tile[k]);
        } else {
            sums = add_four_columns(add_four_columns(sums, held, k), held, k + 4);
        }
    }
    return sums;
}

// `diagonal` is that of the thread's first row and the tile's first column.
fn sum_part_of_tile(held: Rows, count: u32, diagonal: i32) -> Sums {
    var sums = Sums();
    for (var k = 0u; k < count; k++) {
        let diagonals = diagonal + i32(k) - APART;
        let omitted =
            (diagonals >= vec4(launch.first_omitted)) & (diagonals <= vec4(launch.last_omitted));
        sums = select(add_column(sums, held, tile[k]), sums, omitted);
    }
    return sums;
}

// What rounding takes from each sum goes into the next, unless the sum is not finite.
fn sum_strip(held: Rows, first_row: u32, lane: u32, start: u32, end: u32) -> Sums {
    var sums = Sums();
    var lost = Sums();
    for (var first = start; first < end; first += TILE) {
        let count = min(TILE, end - first);
        let corner = i32(first) - i32(first_row);
        let lowest = corner - i32(BLOCK - 1);
        let highest = corner + i32(count - 1);
        if omits_all(lowest, highest) {
            continue;
        }
        workgroupBarrier();
        if lane < count {
            tile[lane] = columns[first + lane];
        }
        workgroupBarrier();
        var more: Sums;
        if (count < TILE) | omits_any(lowest, highest) {
            more = sum_part_of_tile(held, count, corner - i32(lane)) + lost;
        } else {
            more = sum_whole_tile(held) + lost;
        }
        let all = sums + more;
        let taken = all - sums;
        let error = (sums - (all - taken)) + (more - taken);
        lost = select(Sums(), error, error == error);
        sums = all;
    }
    return sums;
}

// A row with no pair in the strip gives zero, whatever its factor is.
fn finish(sum: Real, held: Row, row: u32, start: u32, end: u32) -> Real {
    let empty = omits_all(i32(start) - i32(row), i32(end - 1) - i32(row));
    return select(row_factor(held) * sum, 0, empty | (row >= launch.rows));
}

fn sum_workgroup(own: Real, lane: u32) -> Real {
    totals[lane] = own;
    for (var apart = THREADS / 2; apart > 0; apart /= 2) {
        workgroupBarrier();
        if lane < apart {
            totals[lane] += totals[lane + apart];
        }
    }
    return totals[lane];
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = group.x * launch.strip;
    let end = min(start + launch.strip, launch.columns);
    let row = group.y * BLOCK + lane;
    let held = hold(row);
    var sums = sum_strip(held, group.y * BLOCK, lane, start, end);
    sums.x = finish(sums.x, held[0], row, start, end);
    if HELD > 1 {
        sums.y = finish(sums.y, held[1], row + THREADS, start, end);
        sums.z = finish(sums.z, held[2], row + 2 * THREADS, start, end);
        sums.w = finish(sums.w, held[3], row + 3 * THREADS, start, end);
    }
    let cell = group.y * launch.strips + group.x;
    if TOTAL {
        let total = sum_workgroup((sums.x + sums.y) + (sums.z + sums.w), lane);
        if lane == 0 {
            results[cell] = total;
        }
    } else {
        for (var k = 0u; k < HELD; k++) {
            results[cell * BLOCK + k * THREADS + lane] = sums[k];
        }
    }
}
