diagnostic(info, subgroup_uniformity);
@group(0) @binding(0) var<storage, read_write> out: array<atomic<u32>>;
var<workgroup> tile: array<i32, size * 2>;
@id(1) override size = 4;

fn walk(p: ptr<function, vec2i>, n: u32) -> bool {
    loop {
        let k = p.x;
        if k > 9 { return true; } else if k < 0 { break; } else if n == 1 { continue; }
        switch k { case 1, 2: { (*p).y++; } case default, 3 { p[n] -= 1; break; } }
        continuing { p.x += k; break if p.y > 4 && tile[n] == 0; }
    }
    return false;
}

@compute @workgroup_size(size, 2)
fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {
    var v = vec2(1, 2);
    for (var n = 0u; n < group.x || walk(&v, i); n++) { workgroupBarrier(); }
    while v.x != workgroupUniformLoad(&tile[1]) { v = subgroupShuffleUp(v.yx, 1); }
    _ = atomicCompareExchangeWeak(&out[arrayLength(&out) - 1], i, subgroupBallot(true).x).exchanged;
}
