import { platform } from "./platform.ts";

/** The CPU kernels: generated SIMD in two variants, or plain Go. */
export type Kernels = "relaxed-simd" | "simd" | "portable";

/** Reports whether the engine takes a function that applies `instruction` to `operands` vectors. */
function validates(operands: number, instruction: number[]): boolean {
  const body = [1, 1, 0x7b, ...Array.from({ length: operands }, () => [0x20, 0]).flat(), ...instruction, 0x1a, 0x0b];
  const preamble = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0];
  return WebAssembly.validate(Uint8Array.of(...preamble, 10, body.length + 2, 1, body.length, ...body));
}

/** The kernels that this engine can run, fastest first. One unknown instruction makes it refuse a whole module. */
export function availableKernels(): Kernels[] {
  const available: Kernels[] = ["portable"];
  if (validates(2, [0xfd, 0xe4, 0x01])) available.unshift("simd");
  if (validates(3, [0xfd, 0x85, 0x02])) available.splice(platform.prefersPlainSimd ? 1 : 0, 0, "relaxed-simd");
  return available.filter((kernels) => kernels === "portable" || !platform.modules || platform.modules[kernels]);
}
