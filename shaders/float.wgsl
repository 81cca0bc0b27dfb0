// WGSL may assume that there is no NaN or infinity, and refuses them as constants. These functions work on the bits.
fn fromBits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn infinity() -> f32 { return fromBits(0x7f800000u); }
fn magnitude(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn isNaN(x: f32) -> bool { return magnitude(x) > 0x7f800000u; }
fn isFinite(x: f32) -> bool { return magnitude(x) < 0x7f800000u; }
fn areNaN(x: vec4f) -> vec4<bool> { return (bitcast<vec4u>(x) & vec4(0x7fffffffu)) > vec4(0x7f800000u); }
fn ordered(a: f32, b: f32) -> bool { return !isNaN(a) && !isNaN(b); }
fn keepNaN(result: f32, a: f32, b: f32) -> f32 { return select(fromBits(0x7fc00000u), result, ordered(a, b)); }
fn greater(a: f32, b: f32) -> f32 { return keepNaN(max(a, b), a, b); }
fn lesser(a: f32, b: f32) -> f32 { return keepNaN(min(a, b), a, b); }

// A GPU's quotient may be 2.5 units in the last place off. One correction makes 6 / 3 give 2.
// Drivers cancel the correction by algebra, unless the quotient passes through a zero that they cannot foresee.
fn divide(a: f32, b: f32) -> f32 {
  let quotient = fromBits(bitcast<u32>(a / b) | (p.end >> 31u));
  let correction = fma(-quotient, b, a) / b;
  return select(quotient, quotient + correction, isFinite(correction) && correction != 0.0);
}

// For arguments of 0 or less, where the built-in function is accurate enough.
fn decays(x: vec4f) -> vec4f { return select(exp(x), vec4f(), x < vec4(-103.0)); }

// Floats in the order of integers, so that a comparison holds where subnormal values are flushed to zero.
fn rank(x: f32) -> i32 { return select(i32(magnitude(x)), -i32(magnitude(x)), bitcast<i32>(x) < 0); }
