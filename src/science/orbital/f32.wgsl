alias real = f32;

// Past this, exp(-x) is far below the rounding of a term's peak, and a product of three such factors
// would be subnormal, which is slow.
const FADED = 27.0;
