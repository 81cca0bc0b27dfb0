fn each(i: u32) { out[rows[i / p.width] * p.width + i % p.width] = x(i); }
