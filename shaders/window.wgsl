// A window over depth, height and width. A position in the leading padding wraps around, and so fails a test against the extent.
fn coordinates(position: u32, extents: vec3u) -> vec4u {
  let row = position / extents.z;
  let plane = row / extents.y;
  return vec4(plane % extents.x, row % extents.y, position % extents.z, plane / extents.x);
}

fn windowStart(output: vec3u) -> vec3u { return output * p.stride.xyz - p.before.xyz; }

fn inside(at: vec3u) -> bool { return all(at < p.extent.xyz); }

fn pixel(image: u32, at: vec3u) -> u32 { return ((image * p.extent.x + at.x) * p.extent.y + at.y) * p.extent.z + at.z; }

// The number of taps of each axis that lie before a limit.
fn tapsBelow(start: vec3u, limit: vec3u) -> vec3u {
  let distance = vec3u(max(bitcast<vec3i>(limit - start), vec3(0)));
  return min(p.kernel.xyz, (distance + p.dilation.xyz - 1u) / p.dilation.xyz);
}
