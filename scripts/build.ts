// Writes dist/.
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { buildGoWasm } from "./lib/go-wasm.ts";
import { buildJavaScript } from "./lib/javascript.ts";
import { dist, root, run, writeModels } from "./lib/project.ts";
import { buildServerWorker } from "./lib/server-worker.ts";

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);

buildGoWasm("./wasm/runtime", join(dist, "ortolan-runtime.wasm"));
run("go", ["run", "./wasm/generate", dist]);

await buildJavaScript();
await buildServerWorker();

const demo = join(dist, "demo");
writeModels("demo", join(demo, "edges.onnx"));
await build({
  entryPoints: [join(root, "demo", "main.ts")],
  bundle: true,
  outfile: join(demo, "main.js"),
  format: "esm",
});
copyFileSync(join(root, "demo", "index.html"), join(demo, "index.html"));
