// Checks an index from the data, and counts a negative one from the end.
fn resolve(index: vec2u, extent: u32) -> u32 {
  let position = index.x + select(0u, extent, isNegative(index));
  if (position >= extent || !fitsInt32(index)) {
    deferToCPU();
    return 0u;
  }
  return position;
}
