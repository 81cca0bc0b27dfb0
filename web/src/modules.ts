import { env } from "./env.ts";
import { failure } from "./error.ts";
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
  if (validates(3, [0xfd, 0x85, 0x02])) available.unshift("relaxed-simd");
  return available;
}

const compiled = new Map<string, Promise<WebAssembly.Module>>();

/** Compiles one of Ortolan's wasm files, once for all sessions. A failure is not remembered. */
export function compileModule(name: "runtime" | Exclude<Kernels, "portable">): Promise<WebAssembly.Module> {
  const location = `${String(env.wasm.baseUrl ?? platform.home).replace(/[^/]$/, "$&/")}ortolan-${name}.wasm`;
  let module = compiled.get(location);
  if (!module) {
    module = platform.read(location).then((bytes) =>
      WebAssembly.compile(bytes as Uint8Array<ArrayBuffer>).catch((cause) => {
        throw failure("READ_FAILED", `cannot compile ${location}: ${cause}`, cause);
      }),
    );
    module.catch(() => compiled.delete(location));
    compiled.set(location, module);
  }
  return module;
}
