// Builds the JavaScript and the declarations in dist/, for the wasm files that are there.
import { createHash } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { dist, root, tool } from "./project.ts";

const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** Writes the build's name into each wasm file, so that a script can refuse those of another, and returns it. */
function stampModules(): string {
  const files = readdirSync(dist)
    .filter((name) => /^ortolan-.*\.wasm$/.test(name))
    .sort()
    .map((name) => join(dist, name));
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(file));
  const stamp = `${version}+${hash.digest("hex").slice(0, 8)}`;
  // Each text is under 128 bytes, so its length takes one.
  const sized = (text: string) => String.fromCharCode(text.length) + text;
  for (const file of files) appendFileSync(file, `\0${sized(sized("ortolan") + stamp)}`);
  return stamp;
}

export async function buildJavaScript(): Promise<void> {
  const define = { ORTOLAN_VERSION: JSON.stringify(version), ORTOLAN_BUILD: JSON.stringify(stampModules()) };
  const bundle = (entry: string, file: string, options: BuildOptions) =>
    build({
      absWorkingDir: root,
      entryPoints: [`web/src/${entry}`],
      outfile: join(dist, file),
      bundle: true,
      target: "es2022",
      define,
      keepNames: true,
      ...options,
    });
  const write = (file: string, text: string) => writeFileSync(join(dist, file), text);
  const forward = (target: string) => `export * from "${target}";\nexport * as default from "${target}";\n`;

  await bundle("script-tag.ts", "ortolan.min.js", { globalName: "ortolan", minify: true });
  await bundle("browser.ts", "ortolan.mjs", { format: "esm" });
  await bundle("worker.ts", "ortolan-worker.js", { minify: true });
  await bundle("worker-node.ts", "ortolan-worker.node.cjs", { platform: "node" });
  await bundle("workerd.ts", "ortolan.workerd.mjs", { format: "esm", external: ["*.wasm"] });
  await bundle("node.ts", "ortolan.node.cjs", { platform: "node" });
  await bundle("../cli/main.ts", "ortolan.cli.cjs", { platform: "node" });
  write("ortolan.node.mjs", forward("./ortolan.node.cjs"));

  // The declarations are CommonJS, which both module systems can import, so a program has one Tensor type.
  tool("tsc", ["-p", "web/tsconfig.json"]);
  write("types/package.json", '{ "type": "commonjs" }\n');
  write("types/package-types.d.mts", forward("./index.js"));
}
