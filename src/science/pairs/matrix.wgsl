
// Each thread holds a column, so that stores are consecutive, and the rows pass through the tile.

var<workgroup> tile: array<Row, TILE>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group.y * TILE;
    let count = min(TILE, launch.rows - first);
    if lane < count {
        tile[lane] = rows[first + lane];
    }
    workgroupBarrier();
    let j = group.x * THREADS + lane;
    if j < launch.columns {
        let column = columns[j];
        for (var k = 0u; k < count; k++) {
            let diagonal = i32(j) - i32(first + k);
            results[(first + k) * launch.columns + j] =
                select(pair_value(tile[k], column), 0, omits_all(diagonal, diagonal));
        }
    }
}
