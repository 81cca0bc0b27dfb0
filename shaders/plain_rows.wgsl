// The left operand of a MatMul. Positions past the inner dimension give 0.
alias Row = u32;

fn rowOfA(origin: u32, row: u32) -> Row { return origin + row * p.depth; }

fn quadOfA(row: Row, k: u32) -> Quad {
  if (k >= p.depth) {
    return Quad();
  }
  if (WHOLE_QUADS) {
    return aQuad(row + k);
  }
  return select(Quad(), aQuad(row + k), k + vec4(0u, 1u, 2u, 3u) < vec4(p.depth));
}
