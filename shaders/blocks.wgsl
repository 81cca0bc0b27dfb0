// Weights that are quantised in blocks. p.strides has, for the codes, the scales and the zero points, the strides of a column and of a row.
fn offsets(input: u32, row: u32, column: u32) -> vec4u {
  return min(column + vec4(0u, 1u, 2u, 3u), vec4(p.columns - 1u)) * p.strides[input].x + row * p.strides[input].y;
}

fn quadOfB(origin: vec2u, k: u32, column: u32) -> vec4f {
  if (k >= p.depth) {
    return vec4f();
  }
  return (codeAt(offsets(0u, k, column)) - zeroAt(offsets(2u, k / p.block, column))) * stepAt(offsets(1u, k / p.block, column));
}
