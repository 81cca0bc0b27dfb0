// Builds the Go programs that use syscall/js: the inference Worker and the demo's page.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FLAGS, shrinkGoWasm } from "./go-wasm.ts";
import { root, run } from "./project.ts";

const goOutput = (...args: string[]) => execFileSync("go", args, { cwd: root, encoding: "utf8" }).trim();

export function buildGoProgram(main: string, output: string, linkerFlags = ""): void {
  const flags = [...FLAGS, `-ldflags=-s -w ${linkerFlags}`];
  run("go", ["build", ...flags, "-o", output, main], { env: { GOOS: "js", GOARCH: "wasm" } });
  shrinkGoWasm(output);
}

/** The alias that lets esbuild find the script that starts such a program. */
export const goGlue = () => ({ "wasm_exec.js": join(goOutput("env", "GOROOT"), "lib", "wasm", "wasm_exec.js") });

/** Writes the licences of Go, of Go modules (each with the name of its licence file), and of others (each with its path). */
export function writeNotices(
  folder: string,
  modules: Record<string, string>,
  others: Record<string, string> = {},
): void {
  const paths: Record<string, string> = { Go: join(goOutput("env", "GOROOT"), "LICENSE"), ...others };
  for (const [name, file] of Object.entries(modules)) {
    paths[name] = join(goOutput("list", "-m", "-f", "{{.Dir}}", name), file);
  }
  const notices = Object.entries(paths).map(([name, path]) => `${name}\n\n${readFileSync(path, "utf8")}`);
  writeFileSync(join(folder, "NOTICES"), notices.join("\n\n"));
}
