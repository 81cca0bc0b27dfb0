// Integer division, rounded toward zero. The CPU reports a divisor of zero.
fn intDivide(a: vec2u, b: vec2u) -> vec2u {
  if (isZero(b)) {
    deferToCPU();
  }
  let size = longDivide(intAbs(a), intAbs(b));
  return select(size, intNegate(size), isNegative(a) != isNegative(b));
}

// Takes magnitudes of up to 2^63. The dividend's bits move into the remainder, and the quotient's take their place.
fn longDivide(dividend: vec2u, divisor: vec2u) -> vec2u {
  if ((dividend.y | divisor.y) == 0u) {
    return vec2(dividend.x / divisor.x, 0u);
  }
  var bits = dividend;
  var remainder = vec2(0u);
  for (var n = 0u; n < 64u; n++) {
    remainder = intAdd(remainder, remainder) | vec2(bits.y >> 31u, 0u);
    bits = intAdd(bits, bits);
    if (remainder.y > divisor.y || (remainder.y == divisor.y && remainder.x >= divisor.x)) {
      remainder = intAdd(remainder, intNegate(divisor));
      bits.x |= 1u;
    }
  }
  return bits;
}

fn intRemainder(a: vec2u, b: vec2u) -> vec2u { return intAdd(a, intNegate(intMultiply(intDivide(a, b), b))); }
