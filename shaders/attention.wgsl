// Attention without a score matrix. A team takes four queries, one in each lane of a vec4, and passes over the keys in
// blocks: each member scores KEYS of them, and then adds values to WIDTHS quads of the result, for its share of the block.
// p.reads has the start and the strides of a batch, a head and a row, for the queries, keys, values and mask.
const KEYS = 2u;
const COLUMNS = 16u;

alias Tally = vec4f;

var<workgroup> weights: array<vec4f, (THREADS * KEYS)>;

fn merge(a: Tally, b: Tally) -> Tally { return max(a, b); }

fn origin(input: u32, batch: u32, head: u32) -> u32 { return dot(p.reads[input].xyz, vec3(1u, batch, head)); }

fn score(queries: vec4u, keys: vec2u) -> array<vec4f, KEYS> {
  var sums: array<vec4f, KEYS>;
  for (var d = 0u; d < p.depth; d += 4u) {
    let valid = d + vec4(0u, 1u, 2u, 3u) < vec4(p.depth);
    let q = mat4x4(
      select(vec4f(), qQuad(queries.x + d), valid), select(vec4f(), qQuad(queries.y + d), valid),
      select(vec4f(), qQuad(queries.z + d), valid), select(vec4f(), qQuad(queries.w + d), valid));
    for (var n = 0u; n < KEYS; n++) {
      sums[n] += select(vec4f(), kQuad(keys[n] + d), valid) * q;
    }
  }
  return sums;
}

// Adds up what the members with the same columns hold.
fn gather(me: Member, own: vec4f) -> vec4f {
  workgroupBarrier();
  weights[me.thread] = own;
  workgroupBarrier();
  var total = vec4f();
  for (var place = me.place % COLUMNS; place < p.team; place += COLUMNS) {
    total += weights[me.thread - me.place + place];
  }
  return total;
}

fn run(group: u32, thread: u32) {
  let me = join(group % p.groupsOfHead, thread);
  let head = group / p.groupsOfHead % p.heads;
  let batch = group / p.groupsOfHead / p.heads;
  let queries = min(4u * me.line + vec4(0u, 1u, 2u, 3u), vec4(p.queries - 1u));
  let reach = min(p.reach + queries, vec4(p.keys));
  let end = min(p.reach + (group % p.groupsOfHead + 1u) * 4u * (THREADS / p.team), p.keys);
  let block = (thread - me.place) * KEYS;
  let values = origin(2u, batch, head / p.group);
  let masks = origin(3u, batch, head) + queries * p.reads[3].w;

  var peak = vec4(fromBits(0xff7fffffu));
  var total = vec4f();
  var sums: array<vec4f, (4u * WIDTHS)>;
  for (var first = 0u; first < end; first += p.team * KEYS) {
    let keys = first + me.place + vec2(0u, p.team);
    let read = min(keys, vec2(p.keys - 1u));
    var scores = score(origin(0u, batch, head) + queries * p.reads[0].w, origin(1u, batch, head / p.group) + read * p.reads[1].w);
    for (var n = 0u; n < KEYS; n++) {
      scores[n] = select(vec4(-infinity()), scores[n] * p.scale + maskAt(masks + read[n]), vec4(keys[n]) < reach);
    }
    let next = max(peak, agree(me, max(scores[0], scores[1])));
    let shrink = decays(peak - next);
    peak = next;
    total *= shrink;
    for (var n = 0u; n < 4u * WIDTHS; n++) {
      sums[n] *= shrink[n % 4u];
    }
    for (var n = 0u; n < KEYS; n++) {
      weights[block + n * p.team + me.place] = decays(scores[n] - peak);
    }
    workgroupBarrier();
    for (var j = me.place / COLUMNS; j < min(p.team * KEYS, end - first); j += p.team / COLUMNS) {
      let weight = weights[block + j];
      total += weight;
      for (var n = 0u; n < WIDTHS; n++) {
        let value = vQuad(values + (first + j) * p.reads[2].w + min(n * COLUMNS + me.place % COLUMNS, (p.width - 1u) / 4u) * 4u);
        for (var query = 0u; query < 4u; query++) {
          sums[4u * n + query] += select(vec4f(), value * weight[query], first + j < reach[query]);
        }
      }
    }
  }

  total = gather(me, total);
  for (var n = 0u; n < 4u * WIDTHS; n++) {
    let sum = gather(me, sums[n]);
    let query = 4u * me.line + n % 4u;
    let column = (n / 4u * COLUMNS + me.place) * 4u;
    if (me.place < COLUMNS && query < p.queries && column < p.width) {
      let result = select(sum / total[n % 4u], vec4f(), magnitude(total[n % 4u]) == 0u);
      storeQuad(((batch * p.queries + query) * p.heads + head) * p.width + column, result, p.width - column);
    }
  }
}
