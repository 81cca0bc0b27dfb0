// Builds dist/server/, the ready-made inference Worker.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { shrinkGoWasm } from "./go-wasm.ts";
import { dist, root, run } from "./project.ts";

const goOutput = (...args: string[]) => execFileSync("go", args, { cwd: root, encoding: "utf8" }).trim();

export async function buildServerWorker(): Promise<void> {
  const folder = join(dist, "server");
  mkdirSync(folder);
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const program = join(folder, "server.wasm");
  const flags = ["-trimpath", "-buildvcs=false", `-ldflags=-s -w -X main.version=${version}`];
  run("go", ["build", ...flags, "-o", program, "./wasm/worker"], { env: { GOOS: "js", GOARCH: "wasm" } });
  shrinkGoWasm(program);
  const goRoot = goOutput("env", "GOROOT");
  await build({
    entryPoints: [join(root, "web", "server", "worker.ts")],
    outfile: join(folder, "index.mjs"),
    bundle: true,
    format: "esm",
    target: "es2022",
    minifyWhitespace: true,
    external: ["*.wasm"],
    alias: { "wasm_exec.js": join(goRoot, "lib", "wasm", "wasm_exec.js") },
  });
  const workers = goOutput("list", "-m", "-f", "{{.Dir}}", "github.com/syumai/workers");
  const licences = { Go: join(goRoot, "LICENSE"), "github.com/syumai/workers": join(workers, "LICENSE.md") };
  const notices = Object.entries(licences).map(([name, path]) => `${name}\n\n${readFileSync(path, "utf8")}`);
  writeFileSync(join(folder, "NOTICES"), notices.join("\n\n"));
}
