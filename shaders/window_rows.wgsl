// The left operand of a convolution, read in place. A row is the taps of one window, each with p.channels values.
struct Row { start: vec3u, image: u32, origin: u32 }

fn rowOfA(origin: u32, row: u32) -> Row {
  let output = coordinates(row, p.outputs.xyz);
  return Row(windowStart(output.xyz), output.w, origin);
}

// GPUs have no instruction that divides integers. This is exact below 2^21.
fn quotient(dividend: u32, inverse: f32) -> u32 { return u32((f32(dividend) + 0.5) * inverse); }

// Gives the four values from position k on, which are right up to the end of its tap.
fn tapOfA(row: Row, k: u32) -> Quad {
  let tap = quotient(k, p.perTap);
  let line = quotient(k, p.perLine);
  let plane = quotient(k, p.perPlane);
  let at = row.start + vec3(plane, line - plane * p.kernel.y, tap - line * p.kernel.z) * p.dilation.xyz;
  if (k >= p.depth || !inside(at)) {
    return Quad();
  }
  return aQuad(pixel(row.image, at) * p.pixelSize + row.origin + k - tap * p.channels);
}

fn quadOfA(row: Row, k: u32) -> Quad {
  if (WHOLE_QUADS) {
    return tapOfA(row, k);
  }
  return vec4(tapOfA(row, k).x, tapOfA(row, k + 1u).x, tapOfA(row, k + 2u).x, tapOfA(row, k + 3u).x);
}
