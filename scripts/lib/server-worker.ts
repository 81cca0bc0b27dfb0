// Builds dist/server/, the ready-made inference Worker.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { buildGoProgram, goGlue, writeNotices } from "./go-program.ts";
import { dist, root } from "./project.ts";

export async function buildServerWorker(): Promise<void> {
  const folder = join(dist, "server");
  mkdirSync(folder);
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  buildGoProgram("./wasm/worker", join(folder, "server.wasm"), `-X main.version=${version}`);
  await build({
    entryPoints: [join(root, "web", "server", "worker.ts")],
    outfile: join(folder, "index.mjs"),
    bundle: true,
    format: "esm",
    target: "es2022",
    minifyWhitespace: true,
    external: ["*.wasm"],
    alias: goGlue(),
  });
  writeNotices(folder, { "github.com/syumai/workers": "LICENSE.md" });
}
