enable weft_precise;

alias real = f32;

// By its bits, because a WebGPU driver may assume that every number is finite.
fn is_finite(x: real) -> bool {
    return (bitcast<u32>(x) & 0x7f800000u) != 0x7f800000u;
}
