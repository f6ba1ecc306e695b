// run: --groups 3 mail=unset:96 sums=zeros:96
struct Letter { sender: u32, body: vec2f }
@group(0) @binding(0) var<storage, read_write> mail: array<Letter>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;
var<workgroup> leader: u32;

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(workgroup_id) group: vec3u) {
    let first = group.x * 32;
    mail[first + lid] = Letter(lid, vec2f(1, 2));
    storageBarrier();
    let letter = mail[first + (lid + 1) % 32];
    if lid == 0 {
        leader = letter.sender;
    }
    let chosen = workgroupUniformLoad(&leader);
    var weights = array(0.25, 0.5, 0.25);
    sums[first + lid] = letter.body.y * weights[lid % 3] + f32(chosen);
}
