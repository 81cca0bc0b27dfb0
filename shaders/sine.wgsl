// The sine of x plus some quarter turns. The built-in function may be 2^-11 off, and more beyond π.
fn sine(x: f32, quarters: i32) -> f32 {
  if (abs(x) > 1e5 && isFinite(x)) {
    deferToCPU();
  }
  // π/2 is taken away in parts of at most 8 bits, whose products with turns are exact, and a remainder.
  let turns = round(x * 0.636619772);
  let rough = opaque(fma(turns, 0x1.58p-21f, opaque(fma(turns, -0x1.fcp-12f, opaque(fma(turns, -0x1.92p+0f, x))))));
  let r = fma(turns, -9.92093518e-10, rough);
  let s = r * r;
  let near = r + r * s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s * (1.0 / 362880.0))));
  let far = 1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s * (1.0 / 40320.0))));
  let quadrant = i32(turns) + quarters;
  return select(near, far, (quadrant & 1) != 0) * select(1.0, -1.0, (quadrant & 2) != 0);
}
