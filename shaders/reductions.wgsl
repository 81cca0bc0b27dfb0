// The values of KIND, as in ir.Reduction.
const MEAN = 1u;
const PRODUCT = 2u;
const MAX = 3u;
const ARG_MAX = 5u;
