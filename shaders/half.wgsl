// The built-in conversions may round either way, and are undefined beyond the finite range.
fn fromHalf(code: u32) -> f32 {
  let size = code & 0x7fffu;
  var bits = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
  if (size < 0x400u) {
    bits = bitcast<u32>(f32(size) * 0x1p-24f);
  }
  return bitcast<f32>(bits | ((code & 0x8000u) << 16u));
}

fn shiftRounding(bits: u32, count: u32) -> u32 {
  return (bits + (1u << (count - 1u)) - 1u + ((bits >> count) & 1u)) >> count;
}

fn toHalf(x: f32) -> u32 {
  let size = magnitude(x);
  var code = min(shiftRounding(size - 0x38000000u, 13u), 0x7c00u);
  if (size < 0x38800000u) {
    code = u32(round(abs(x) * 0x1p24f));
  }
  return select(code | ((bitcast<u32>(x) >> 16u) & 0x8000u), 0x7e00u, isNaN(x));
}

fn fromBrain(code: u32) -> f32 { return bitcast<f32>(code << 16u); }
fn toBrain(x: f32) -> u32 { return select(shiftRounding(bitcast<u32>(x), 16u), 0x7fc0u, isNaN(x)); }
