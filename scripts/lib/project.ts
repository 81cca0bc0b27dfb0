import { execFile, type SpawnSyncOptions, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const dist = join(root, "dist");
/** Holds what is downloaded or unpacked. Git ignores it. */
export const cache = process.env.ORTOLAN_CACHE ?? join(root, ".cache");

export const wasmTarget = { GOOS: "wasip1", GOARCH: "wasm", CGO_ENABLED: "0" };

/** Finds the first of some programs that is installed. */
export function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** Runs a program in the project's root, and throws if it fails. `env` adds to the environment. */
export function run(program: string, args: string[], { env, ...options }: SpawnSyncOptions = {}): void {
  const { status, error } = spawnSync(program, args, {
    cwd: root,
    stdio: "inherit",
    env: { ...process.env, ...env },
    ...options,
  });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed: ${error?.message ?? `status ${status}`}`);
}

/** Is `run` for programs that run side by side. It prints a program's output under its title, once it has ended. */
export async function start(
  title: string,
  program: string,
  args: string[],
  env: Record<string, string>,
): Promise<void> {
  const options = { cwd: root, env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
  const { stdout, stderr, code } = await promisify(execFile)(program, args, options).catch((error) => ({
    code: 1,
    ...error,
  }));
  console.log(`${title}:\n${stdout}${stderr}`);
  if (code !== undefined) throw new Error(`${program} ${args.join(" ")} failed`);
}

/** Runs a program that npm has installed. */
export const tool = (name: string, args: string[]) => run(join(root, "node_modules", ".bin", name), args);

/** Runs scripts/models, which writes ONNX files. */
export const writeModels = (...args: string[]) => run("go", ["run", "./scripts/models", ...args]);
