// Writes what element gives, for elements of under 32 bits. One invocation fills each word.
fn each(word: u32) {
  var bits = 0u;
  for (var lane = 0u; lane < 32u / BITS; lane++) {
    let i = word * (32u / BITS) + lane;
    if (i < p.elements) {
      bits |= element(i) << (lane * BITS);
    }
  }
  out[word] = bits;
}
