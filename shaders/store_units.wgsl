// Writes what element gives. With STRIP, the elements are one part of each row of the result.
fn each(i: u32) {
  out[select(i, i / p.strip.x * p.strip.y + p.strip.z + i % p.strip.x, STRIP)] = element(i);
}
