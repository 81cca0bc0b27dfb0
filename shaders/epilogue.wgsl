// Applies an ir.Epilogue to four columns of sums, and stores them. The stages are flags, so that layers share a pipeline.
// p.place has the result's strides for a row and for a batch, and that of the scales and biases for a batch.
fn bounded(t: vec4f) -> vec4f { return select(min(max(t, vec4(p.low)), vec4(p.high)), t, areNaN(t)); }

fn finishFloats(batch: u32, row: u32, column: u32, sums: vec4f) {
  let at = row * p.place.x + batch * p.place.y + column;
  var t = sums;
  if ((p.stages & 1u) != 0u) {
    t = t * scaleQuad(batch * p.place.z + column) + biasQuad(batch * p.place.z + column);
  }
  if ((p.stages & 2u) != 0u) {
    t += residualQuad(at);
  }
  if ((p.stages & 4u) != 0u) {
    t = bounded(t);
  }
  if ((p.stages & 8u) != 0u) {
    t *= bounded(t * p.gateScale + p.gateBias);
  }
  if ((p.stages & 16u) != 0u) {
    t = t * p.postScale + p.postBias;
  }
  storeQuad(at, t, p.columns - column);
}
