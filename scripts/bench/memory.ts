// The promise about memory. The benchmark prints it, and a test holds the downloaded models to it.

/** All are in bytes. */
export interface Footprint {
  /** The session's wasm memory after its runs. It never shrinks. */
  peak: number;
  /** The model's file. */
  weights: number;
  /** The planned arena, and the inputs, which are copied in. */
  activations: number;
}

export const boundOf = ({ weights, activations }: Footprint) => 1.2 * weights + activations + 16e6;
