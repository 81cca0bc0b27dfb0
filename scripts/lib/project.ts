import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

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

/** Runs a program that npm has installed. */
export const tool = (name: string, args: string[]) => run(join(root, "node_modules", ".bin", name), args);

/** Runs scripts/models, which writes ONNX files. */
export const writeModels = (...args: string[]) => run("go", ["run", "./scripts/models", ...args]);
