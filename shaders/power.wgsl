// The built-in pow is undefined for a base of 0 or less. Small whole exponents are multiplied out, so that 2³ is 8.
fn power(base: f32, exponent: f32) -> f32 {
  let whole = exponent == floor(exponent);
  if (whole && abs(exponent) <= 32.0) {
    var result = 1.0;
    var factor = select(base, divide(1.0, base), exponent < 0.0);
    for (var left = u32(abs(exponent)); left > 0u; left >>= 1u) {
      result *= select(1.0, factor, (left & 1u) == 1u);
      factor *= factor;
    }
    return result;
  }
  if (base == 1.0 || (base == -1.0 && magnitude(exponent) == 0x7f800000u)) {
    return 1.0;
  }
  if (base < 0.0 && isFinite(base) && !whole) {
    return fromBits(0x7fc00000u);
  }
  let odd = whole && exponent * 0.5 != floor(exponent * 0.5);
  let size = exponential(exponent * logarithm(abs(base)));
  return select(size, -size, odd && bitcast<i32>(base) < 0);
}
