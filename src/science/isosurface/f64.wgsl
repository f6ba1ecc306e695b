enable weft_precise;

alias real = f64;

fn is_finite(x: real) -> bool {
    return (bitcast<vec2u>(x).y & 0x7ff00000u) != 0x7ff00000u;
}
