// What both kinds of attention share. They pass over the keys in blocks, and so need no matrix of scores.
// p.reads has the start and the strides of a batch, a head and a row, for the queries, keys, values and mask.
// COLUMNS threads lie side by side along a row of values, and each sums WIDTHS quads of the result.
const COLUMNS = 16u;
// A peak starts finite, so that a score of -Inf adds nothing.
const LEAST = 0xff7fffffu;

fn origins(batch: u32, head: u32) -> vec4u {
  let own = vec3(1u, batch, head);
  let grouped = vec3(1u, batch, head / p.group);
  return vec4(dot(p.reads[0].xyz, own), dot(p.reads[1].xyz, grouped), dot(p.reads[2].xyz, grouped), dot(p.reads[3].xyz, own));
}

fn within(quad: vec4f, d: u32) -> vec4f { return select(vec4f(), quad, vec4(ALIGNED) | (d + vec4(0u, 1u, 2u, 3u) < vec4(p.depth))); }

// These three give zeros past the ends of their operands.
fn queryAt(origin: vec4u, query: u32, d: u32) -> vec4f {
  if (d >= p.depth || query >= p.queries) {
    return vec4f();
  }
  return within(qQuad(origin.x + query * p.reads[0].w + d), d);
}

fn keyAt(origin: vec4u, key: u32, d: u32) -> vec4f {
  if (d >= p.depth || key >= p.keys) {
    return vec4f();
  }
  return within(kQuad(origin.y + key * p.reads[1].w + d), d);
}

fn valueAt(origin: vec4u, key: u32, end: u32, column: u32) -> vec4f {
  if (key >= end || column >= p.width) {
    return vec4f();
  }
  return vQuad(origin.z + key * p.reads[2].w + column);
}

// The scores of one key for four queries.
fn scored(origin: vec4u, queries: vec4u, key: u32, products: vec4f) -> vec4f {
  let terms = maskAt(origin.w + min(queries, vec4(p.queries - 1u)) * p.reads[3].w + min(key, p.keys - 1u));
  let scores = select(products * p.scale + terms, terms, vec4(p.replaces != 0u) & (terms <= vec4(p.hides)) & !areNaN(terms));
  return select(vec4(-infinity()), scores, vec4(key) < min(p.reach + queries, vec4(p.keys)));
}

// With a guard, a weight of NaN spoils only the total, and not the sums of values.
fn guarded(weights: vec4f) -> vec4f { return select(weights, vec4f(), vec4(p.guarded != 0u) & areNaN(weights)); }

fn storeResult(batch: u32, head: u32, query: u32, column: u32, sum: vec4f, total: f32) {
  if (query < p.queries && column < p.width) {
    // Weights of 0 give 0, unless a value is not finite.
    let weightless = select(vec4(fromBits(0x7fc00000u)), vec4f(), vec4(isFinite(sum.x), isFinite(sum.y), isFinite(sum.z), isFinite(sum.w)));
    let result = select(sum / total, weightless, magnitude(guarded(vec4(total)).x) == 0u);
    storeQuad(((batch * p.queries + query) * p.heads + head) * p.width + column, result, p.width - column);
  }
}
