alias real = f64;

const FADED = 200.0;
