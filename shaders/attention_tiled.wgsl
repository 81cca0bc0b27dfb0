// Attention for QUERIES queries of a head, as two products whose tiles pass through workgroup memory.
// A thread has four queries, one in each lane of a vec4, and scores four keys of each block for them.
// A line with # is repeated four times, one with ? sixteen times, and one with $ for each of WIDTHS.
const QUERIES = 4u * THREADS / COLUMNS;
const BLOCK = 4u * COLUMNS;
// The spare places keep neighbouring threads in different banks of memory.
const PITCH = BLOCK + 2u;

var<workgroup> tile: array<vec4f, (THREADS + 4u * PITCH)>;
var<workgroup> weights: array<vec4f, (4u * THREADS)>;

// Gives each key's products, by query.
fn multiply(origin: vec4u, firstQuery: u32, firstKey: u32, thread: u32) -> mat4x4f {
  let row = thread / 4u;
  let quad = thread % 4u;
  var query = queryAt(origin, firstQuery + row, 4u * quad);
  var low = keyAt(origin, firstKey + row, 4u * quad);
  var high = keyAt(origin, firstKey + row + QUERIES, 4u * quad);
  var sum# = vec4f();
  for (var d = 16u; d < p.depth + 16u; d += 16u) {
    tile[thread] = query;
    tile[THREADS + quad * PITCH + row] = low;
    tile[THREADS + quad * PITCH + row + QUERIES] = high;
    workgroupBarrier();
    query = queryAt(origin, firstQuery + row, d + 4u * quad);
    low = keyAt(origin, firstKey + row, d + 4u * quad);
    high = keyAt(origin, firstKey + row + QUERIES, d + 4u * quad);
    for (var n = 0u; n < 4u; n++) {
      let at = thread / COLUMNS * 16u + n;
      let q = transpose(mat4x4(tile[at], tile[at + 4u], tile[at + 8u], tile[at + 12u]));
      let k# = tile[THREADS + n * PITCH + #u * COLUMNS + thread % COLUMNS];
      sum# = sum# + q[0] * k#.x + q[1] * k#.y + q[2] * k#.z + q[3] * k#.w;
    }
    workgroupBarrier();
  }
  return mat4x4(sum0, sum1, sum2, sum3);
}

// Shrinks four queries' sums, and adds a block's values. A query takes nothing from a key beyond its reach, not even NaN.
fn addValues(origin: vec4u, first: u32, end: u32, column: u32, thread: u32, reach: vec4u, shrink: vec4f, sums: mat4x4f) -> mat4x4f {
  var low = valueAt(origin, first + thread / COLUMNS, end, column);
  var high = valueAt(origin, first + thread / COLUMNS + 8u, end, column);
  var sum# = sums[#] * shrink[#];
  for (var j = 0u; j < min(BLOCK, end - first); j += 16u) {
    workgroupBarrier();
    tile[thread] = low;
    tile[thread + THREADS] = high;
    workgroupBarrier();
    low = valueAt(origin, first + j + thread / COLUMNS + 16u, min(end, first + BLOCK), column);
    high = valueAt(origin, first + j + thread / COLUMNS + 24u, min(end, first + BLOCK), column);
    for (var n = 0u; n < 16u; n++) {
      let weight = weights[thread / COLUMNS * BLOCK + j + n];
      let value = tile[n * COLUMNS + thread % COLUMNS];
      sum# = select(sum#, sum# + value * weight[#], !CAUSAL || first + j + n < reach[#]);
    }
  }
  workgroupBarrier();
  return mat4x4(sum0, sum1, sum2, sum3);
}

fn run(group: u32, thread: u32) {
  let tiles = (p.queries + QUERIES - 1u) / QUERIES;
  let firstQuery = group % tiles * QUERIES;
  let head = group / tiles % p.heads;
  let batch = group / tiles / p.heads;
  let origin = origins(batch, head);
  let across = thread % COLUMNS;
  let queries = firstQuery + thread / COLUMNS * 4u + vec4(0u, 1u, 2u, 3u);
  let end = min(p.reach + firstQuery + QUERIES, p.keys);

  var peak = vec4(fromBits(LEAST));
  var total = vec4f();
  var sums$ = mat4x4f();
  for (var first = 0u; first < end; first += BLOCK) {
    let products = multiply(origin, firstQuery, first, thread);
    let scores# = scored(origin, queries, first + #u * COLUMNS + across, products[#]);
    tile[thread] = max(max(scores0, scores1), max(scores2, scores3));
    workgroupBarrier();
    let last = peak;
    peak = max(peak, tile[thread - across + ?u]);
    let shrink = decays(last - peak);
    let weight# = decays(scores# - peak);
    weights[thread / COLUMNS * BLOCK + #u * COLUMNS + across] = guarded(weight#);
    total = total * shrink + weight0 + weight1 + weight2 + weight3;
    sums$ = addValues(origin, first, end, ($u * COLUMNS + across) * 4u, thread, p.reach + queries, guarded(shrink), sums$);
  }

  tile[thread] = total;
  workgroupBarrier();
  total = vec4f();
  total += tile[thread - across + ?u];
  storeResult(batch, head, queries[#], ($u * COLUMNS + across) * 4u, sums$[#], total[#]);
}
