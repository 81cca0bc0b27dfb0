// Every shader starts here, and supplies run. Workgroups are spread over two dimensions, as one holds only 65,535.
@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) size: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = p.first + id.x + id.y * size.x;
  if (group < p.end) {
    run(group, thread);
  }
}
