// Writes dist/demo/ from demo/ and the script-tag files in dist/. The folder works from any path of a static host.
import { copyFileSync, cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { buildGoProgram, goGlue, writeNotices } from "./lib/go-program.ts";
import { dist, root, writeModels } from "./lib/project.ts";

const source = join(root, "demo");
const site = join(dist, "demo");

cpSync(join(source, "static"), site, { recursive: true });
for (const name of readdirSync(dist).filter((name) => /^ortolan(\.min\.js|-worker\.js|-.*\.wasm)$/.test(name))) {
  copyFileSync(join(dist, name), join(site, name));
}
writeModels("demo", join(site, "models"));
buildGoProgram("./demo/page", join(site, "page.wasm"));
await build({
  entryPoints: { start: join(source, "start.ts"), runner: join(source, "runner", "main.ts") },
  outdir: site,
  bundle: true,
  minify: true,
  target: "es2022",
  alias: goGlue(),
});
writeNotices(
  site,
  { "honnef.co/go/js/dom/v2": "LICENSE" },
  {
    Ortolan: join(root, "LICENSE"),
    "@huggingface/tokenizers": join(root, "node_modules", "@huggingface", "tokenizers", "LICENSE"),
  },
);
