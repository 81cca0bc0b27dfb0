// p.indexed has the extent and the stride of each axis that an index names.
fn element(i: u32) -> u32 {
  var offset = walk(i).y;
  for (var j = 0u; j < INDICES; j++) {
    offset += resolve(index(i * INDICES + j), p.indexed[j].x) * p.indexed[j].y;
  }
  return offset;
}
