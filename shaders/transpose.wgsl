// A workgroup turns a 32 by 32 tile in its own memory, so that both reads and writes are coalesced.
// The input is contiguous along the rows' axis, and the result along the columns'.
var<workgroup> tile: array<u32, (32 * 33)>;

fn run(group: u32, thread: u32) {
  let tiles = (vec2(p.rows, p.columns) + 31u) / 32u;
  let row = group / tiles.y % tiles.x * 32u;
  let column = group % tiles.y * 32u;
  let origin = walk(group / tiles.y / tiles.x);
  let fast = thread % 32u;
  for (var slow = thread / 32u; slow < 32u; slow += THREADS / 32u) {
    if (row + fast < p.rows && column + slow < p.columns) {
      tile[slow * 33u + fast] = x(p.start + origin.y + (column + slow) * p.columnStride + row + fast);
    }
  }
  workgroupBarrier();
  for (var slow = thread / 32u; slow < 32u; slow += THREADS / 32u) {
    if (row + slow < p.rows && column + fast < p.columns) {
      out[origin.x + (row + slow) * p.rowStride + column + fast] = tile[fast * 33u + slow];
    }
  }
}
