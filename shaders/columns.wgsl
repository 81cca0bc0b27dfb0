// The right operand of a product: four columns at position k of the inner dimension, or zeros past it.
// origin has the batch's first weight and first column.
// p.b has the strides of a column, of a channel and of a tap. Without STRIDED, rows are contiguous and aligned.
fn quadOfB(origin: vec2u, k: u32, column: u32) -> Quad {
  if (k >= p.depth || column >= p.columns) {
    return Quad();
  }
  if (!STRIDED) {
    return centred(bQuad(origin.x + k * p.b.y + column), origin.y + column);
  }
  let at = origin.x + k % p.channels * p.b.y + k / p.channels * p.b.z + min(column + vec4(0u, 1u, 2u, 3u), vec4(p.columns - 1u)) * p.b.x;
  return centred(vec4(bQuad(at.x).x, bQuad(at.y).x, bQuad(at.z).x, bQuad(at.w).x), origin.y + column);
}
