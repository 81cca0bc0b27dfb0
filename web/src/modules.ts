import { bodyOf, nameOf, request } from "./download.ts";
import { env } from "./env.ts";
import { failure, reasonOf } from "./error.ts";
import { impostor } from "./impostors.ts";
import { fileName, type ModuleName, platform } from "./platform.ts";
import { shareMemory } from "./threads/share-memory.ts";
import { BUILD } from "./version.ts";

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

const unusable = (problem: string, cause?: unknown) => failure("READ_FAILED", `${problem}. ${platform.advice}`, cause);

/** The script, the runtime and the kernels share numbers and layouts that any build may change. */
function checkBuild(module: WebAssembly.Module, subject: string): WebAssembly.Module {
  const [stamp] = WebAssembly.Module.customSections(module, "ortolan");
  const build = stamp && new TextDecoder().decode(stamp);
  if (build === BUILD) return module;
  const origin = build ? `is from Ortolan ${build}` : "has no Ortolan version";
  throw unusable(`${subject} ${origin}, and this script is from ${BUILD}`);
}

/** Gives the file's bytes, or the module if it could be compiled as it arrived. */
async function receive(location: string): Promise<Uint8Array | WebAssembly.Module> {
  if (!platform.streams) return platform.read(location);
  const response = await request(location);
  if (response.headers.get("Content-Type") !== "application/wasm") return bodyOf(response, location);
  // Only the bytes can say what is wrong with a file, and the stream has used them up.
  return WebAssembly.compileStreaming(response).catch(() => platform.read(location));
}

async function compile(location: string): Promise<WebAssembly.Module> {
  const subject = nameOf(location);
  const received = await receive(location).catch((cause) => {
    throw unusable(reasonOf(cause), cause);
  });
  if (!ArrayBuffer.isView(received)) return checkBuild(received, subject);
  const bytes = received as Uint8Array<ArrayBuffer>;
  const found = impostor(bytes);
  if (found) throw unusable(`${subject} is not WebAssembly but ${found}`);
  const module = await WebAssembly.compile(bytes).catch((cause) => {
    const problem = `cannot compile ${subject}: ${cause}`;
    if (!WebAssembly.validate(bytes)) throw unusable(problem, cause);
    throw failure(
      "UNSUPPORTED",
      `${problem} (a Content-Security-Policy needs 'wasm-unsafe-eval' in script-src)`,
      cause,
    );
  });
  return checkBuild(module, subject);
}

/** Rejects for any problem, and leaves the explaining to `compile`. */
async function compileShared(location: string, name: ModuleName): Promise<WebAssembly.Module> {
  const bytes = shareMemory(await platform.read(location), name !== "runtime");
  return checkBuild(await WebAssembly.compile(bytes), location);
}

/** Where a file is, if `env.wasm.baseUrl` says so. */
export function inBaseUrl(file: string): string | undefined {
  const { baseUrl } = env.wasm;
  return baseUrl == null ? undefined : String(baseUrl).replace(/[^/]$/, "$&/") + file;
}

const compiled = new Map<string, Promise<WebAssembly.Module>>();

/** Compiles one of Ortolan's wasm files, once for all sessions. A failure is not remembered. */
export async function compileModule(name: ModuleName, shared = false): Promise<WebAssembly.Module> {
  const supplied = platform.modules?.[name];
  if (supplied) return checkBuild(supplied, fileName(name));
  const location = inBaseUrl(fileName(name)) ?? platform.locate(name);
  const key = `${shared} ${location}`;
  let module = compiled.get(key);
  if (!module) {
    module = shared ? compileShared(location, name) : compile(location);
    module.catch(() => compiled.delete(key));
    compiled.set(key, module);
  }
  return module;
}
