enable f16;
struct Inner { @align(16) a: vec3h, @size(32) m: mat2x3f }
struct Outer { inner: array<Inner, 2>, big: array<f64, 40>, n: i64 }
alias Row = array<u32, 1 << 1>;
@group(0) @binding(0) var<uniform> given: Outer;
@group(0) @binding(1) var<storage, read_write> kept: Outer;
const table = array(vec2(1, 2.5), vec2(0x1p-2, 4e1));
var<private> rows = array(Row(1, 2), Row());
const_assert frexp(8.0).exp == 4 || 1 / 0 > 0;

fn pick(o: Outer, i: u32) -> Inner { return o.inner[i]; }

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let copy = kept; /* nested /* comment */ */
    kept = given;
    kept.inner[1] = pick(copy, rows[id.y][1]);
    kept.inner[0].a.zx = bitcast<vec2h>(pack2x16snorm(table[id.x] * transpose(mat2x2(1, 2, 3, 4))));
    kept.big[kept.n] = ldexp(1.5lf, extractBits(i32(id.z), 2, 3)) % modf(f64(7li >> 1)).whole;
}
