// Integers and bools are the two halves of an int64, low first. The compiler drops a half that is never used.
fn fromBool(b: bool) -> vec2u { return vec2(u32(b), 0u); }
fn fromInt32(x: i32) -> vec2u { return bitcast<vec2u>(vec2(x, x >> 31u)); }
fn toInt32(a: vec2u) -> i32 { return bitcast<i32>(a.x); }
fn isZero(a: vec2u) -> bool { return (a.x | a.y) == 0u; }
fn isNegative(a: vec2u) -> bool { return a.y >= 0x80000000u; }
fn fitsInt32(a: vec2u) -> bool { return a.y == fromInt32(toInt32(a)).y; }
fn wrapSigned(a: vec2u, bits: u32) -> vec2u { return fromInt32(extractBits(toInt32(a), 0u, bits)); }
fn wrapUnsigned(a: vec2u, bits: u32) -> vec2u { return vec2(extractBits(a.x, 0u, bits), 0u); }

fn intAdd(a: vec2u, b: vec2u) -> vec2u { return a + b + vec2(0u, u32(a.x + b.x < a.x)); }
fn intNegate(a: vec2u) -> vec2u { return intAdd(~a, vec2(1u, 0u)); }
fn intAbs(a: vec2u) -> vec2u { return select(a, intNegate(a), isNegative(a)); }
fn intLess(a: vec2u, b: vec2u) -> bool { return bitcast<i32>(a.y) < bitcast<i32>(b.y) || (a.y == b.y && a.x < b.x); }

fn intMultiply(a: vec2u, b: vec2u) -> vec2u {
  let low = vec2(a.x, b.x) & vec2(0xffffu);
  let high = vec2(a.x, b.x) >> vec2(16u);
  let middle = high.x * low.y + ((low.x * low.y) >> 16u);
  let carried = (middle >> 16u) + ((low.x * high.y + (middle & 0xffffu)) >> 16u);
  return vec2(a.x * b.x, high.x * high.y + carried + a.x * b.y + a.y * b.x);
}

fn intToFloat(a: vec2u) -> f32 {
  if (fitsInt32(a)) {
    return f32(toInt32(a));
  }
  let size = intAbs(a);
  return (f32(size.y) * 0x1p32f + f32(size.x)) * select(1.0, -1.0, isNegative(a));
}

// Saturates at the given power of two. NaN gives 0.
fn truncate(x: f32, limit: f32) -> vec2u {
  let size = select(trunc(min(abs(x), limit)), 0.0, isNaN(x));
  let high = floor(size * 0x1p-32f);
  let whole = vec2(u32(size - high * 0x1p32f), u32(high));
  if (x < 0.0) {
    return intNegate(whole);
  }
  return select(whole, intAdd(whole, fromInt32(-1)), size == limit);
}
