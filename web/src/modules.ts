import { bodyOf, nameOf, request } from "./download.ts";
import { env } from "./env.ts";
import { failure, reasonOf } from "./error.ts";
import { impostor } from "./impostors.ts";
import { fileName, type ModuleName, platform } from "./platform.ts";
import { shareMemory } from "./threads/share-memory.ts";
import { BUILD } from "./version.ts";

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
