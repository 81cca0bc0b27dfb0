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

// Passes a value through a zero that the driver cannot foresee, so that it cannot rearrange the arithmetic around it.
fn opaque(x: f32) -> f32 { return fromBits(bitcast<u32>(x) | (p.end >> 31u)); }

// Two parts of 12 bits each, whose products are exact. WGSL's fma need not be.
fn halves(x: f32) -> vec2f {
  let high = fromBits(bitcast<u32>(x) & 0xfffff000u);
  return vec2(high, opaque(x - high));
}

// A GPU's quotient may be 2.5 units in the last place off. Correcting it by its remainder makes 6 / 3 give 2.
fn divide(a: f32, b: f32) -> f32 {
  let quotient = opaque(a / b);
  let q = halves(quotient);
  let d = halves(b);
  let correction = (opaque(opaque(opaque(a - q.x * d.x) - q.x * d.y) - q.y * d.x) - q.y * d.y) / b;
  // Any greater correction comes of an overflow or an underflow.
  let small = correction != 0.0 && magnitude(correction) + (21u << 23u) <= magnitude(quotient);
  return select(quotient, quotient + correction, small && isFinite(quotient));
}

// For arguments of 0 or less, where the built-in function is accurate enough.
fn decays(x: vec4f) -> vec4f { return select(exp(x), vec4f(), x < vec4(-103.0)); }

// Floats in the order of integers, so that a comparison holds where subnormal values are flushed to zero.
fn rank(x: f32) -> i32 { return select(i32(magnitude(x)), -i32(magnitude(x)), bitcast<i32>(x) < 0); }
