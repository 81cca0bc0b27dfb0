// Writes dist/, except for the demo.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buildGoWasm } from "./lib/go-wasm.ts";
import { buildJavaScript } from "./lib/javascript.ts";
import { dist, run } from "./lib/project.ts";
import { buildServerWorker } from "./lib/server-worker.ts";

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);

buildGoWasm("./wasm/runtime", join(dist, "ortolan-runtime.wasm"));
run("go", ["run", "./wasm/generate", dist]);

await buildJavaScript();
await buildServerWorker();
