// Completes an integer product. Each entry of the table has a column's zero point, offset and scale, and the input's zero point.
fn columnField(column: u32, field: u32) -> vec4f {
  let at = min(column + vec4(0u, 1u, 2u, 3u), vec4(arrayLength(&table) - 1u));
  return vec4(table[at.x][field], table[at.y][field], table[at.z][field], table[at.w][field]);
}

fn aQuad(i: u32) -> vec4i { return codesQuad(i) - i32(table[0].w); }

fn centred(weights: vec4i, column: u32) -> vec4i { return weights - vec4i(columnField(column, 0u)); }

fn rescaled(sums: vec4i, column: u32) -> vec4f { return (vec4f(sums) + columnField(column, 1u)) * columnField(column, 2u); }

// p.codes has the result's zero point, and its least and greatest code.
fn requantized(t: vec4f) -> vec4i {
  let codes = vec4f(bitcast<vec4i>(p.codes));
  return vec4i(select(clamp(round(t) + codes.x, codes.yyyy, codes.zzzz), codes.yyyy, areNaN(t)));
}
