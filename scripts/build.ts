// Writes dist/.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { buildGoWasm } from "./lib/go-wasm.ts";
import { dist, root, run, tool, writeModels } from "./lib/project.ts";

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);

buildGoWasm("./wasm/runtime", join(dist, "ortolan-runtime.wasm"));
run("go", ["run", "./wasm/generate", dist]);

const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const common = { absWorkingDir: root, bundle: true, target: "es2022", define: { ORTOLAN_VERSION: `"${version}"` } };
await build({
  ...common,
  entryPoints: ["web/src/script-tag.ts"],
  outfile: join(dist, "ortolan.min.js"),
  globalName: "ortolan",
  minify: true,
  keepNames: true,
});
await build({ ...common, entryPoints: ["web/src/node.ts"], outfile: join(dist, "ortolan.node.cjs"), platform: "node" });
// Both module systems load the same file, so a program has one Tensor class and one env.
writeFileSync(
  join(dist, "ortolan.node.mjs"),
  'export * from "./ortolan.node.cjs";\nexport { default } from "./ortolan.node.cjs";\n',
);
tool("tsc", ["-p", "web/tsconfig.json"]);

const demo = join(dist, "demo");
writeModels("demo", join(demo, "edges.onnx"));
await build({ ...common, entryPoints: ["demo/main.ts"], outfile: join(demo, "main.js"), format: "esm" });
copyFileSync(join(root, "demo", "index.html"), join(demo, "index.html"));
