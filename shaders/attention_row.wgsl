// Attention for a single query, with a workgroup for each head. Each thread scores one key of a block, and then adds up values for a share of the block.
// A line with # is repeated four times, and one with $ for each of WIDTHS.
alias Tally = f32;

const SHARES = THREADS / COLUMNS;

var<workgroup> weights: array<f32, THREADS>;
var<workgroup> shares: array<vec4f, THREADS>;

fn merge(a: Tally, b: Tally) -> Tally { return max(a, b); }

// Adds up what the threads with the same columns hold.
fn gather(thread: u32, own: vec4f) -> vec4f {
  workgroupBarrier();
  shares[thread] = own;
  workgroupBarrier();
  var total = vec4f();
  for (var other = thread; thread < COLUMNS && other < THREADS; other += 4u * COLUMNS) {
    total += shares[other + #u * COLUMNS];
  }
  return total;
}

fn run(group: u32, thread: u32) {
  let origin = origins(group / p.heads, group % p.heads);
  let column = thread % COLUMNS * 4u;
  var peak = fromBits(LEAST);
  var total = 0.0;
  var sum$ = vec4f();
  for (var first = 0u; first < p.reach; first += THREADS) {
    var products = vec4f();
    for (var d = 0u; d < p.depth; d += 16u) {
      let query# = queryAt(origin, 0u, d + 4u * #u);
      let key# = keyAt(origin, first + thread, d + 4u * #u);
      products += query# * key#;
    }
    let score = scored(origin, vec4(0u), first + thread, vec4(dot(products, vec4(1.0)))).x;
    let next = max(peak, agree(join(0u, thread), score));
    let factors = decays(vec4(peak, score, next, next) - next);
    peak = next;
    total *= factors.x;
    sum$ *= guarded(factors).x;
    weights[thread] = factors.y;
    workgroupBarrier();
    for (var j = thread / COLUMNS; j < min(THREADS, p.reach - first); j += 4u * SHARES) {
      let value#_$ = valueAt(origin, first + j + #u * SHARES, p.reach, column + $u * 4u * COLUMNS);
      let weight# = weights[j + #u * SHARES];
      total += weight#;
      sum$ += value#_$ * guarded(vec4(weight#));
    }
  }

  total = gather(thread, vec4(total)).x;
  storeResult(group / p.heads, group % p.heads, thread / COLUMNS, column + $u * 4u * COLUMNS, gather(thread, sum$), total);
}
