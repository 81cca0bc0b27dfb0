// The left operand of a convolution, read in place. A row is the taps of one window, each with p.channels values.
struct Row { start: vec3u, image: u32, origin: u32 }

fn rowOfA(origin: u32, row: u32) -> Row {
  let output = coordinates(row, p.outputs.xyz);
  return Row(windowStart(output.xyz), output.w, origin);
}

// Gives the four values from position k on, which are right up to the end of its tap.
fn tapOfA(row: Row, k: u32) -> Quad {
  let at = row.start + coordinates(k / p.channels, p.kernel.xyz).xyz * p.dilation.xyz;
  if (k >= p.depth || !inside(at)) {
    return Quad();
  }
  return aQuad(pixel(row.image, at) * p.pixelSize + row.origin + k % p.channels);
}

fn quadOfA(row: Row, k: u32) -> Quad {
  if (WHOLE_QUADS) {
    return tapOfA(row, k);
  }
  return vec4(tapOfA(row, k).x, tapOfA(row, k + 1u).x, tapOfA(row, k + 2u).x, tapOfA(row, k + 3u).x);
}
