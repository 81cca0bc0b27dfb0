// Runs the Go, Node and Chromium tests on what is in dist/.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { ensureChromium } from "./lib/browser.ts";
import { locateCases } from "./lib/cases.ts";
import { pack } from "./lib/packed.ts";
import { cache, dist, root, run, start, tool, wasmTarget, writeModels } from "./lib/project.ts";
import { fetchRealModels } from "./lib/real-models.ts";

const cases = locateCases();
ensureChromium();
await fetchRealModels();
writeModels("fixtures", join(cache, "fixtures"));

// Node 20 has relaxed SIMD only behind a flag, its baseline compiler gets the dot product of bytes wrong,
// and its WASI can crash in a fast API call.
const flags = process.versions.node.startsWith("20.")
  ? "--experimental-wasm-relaxed-simd --no-liftoff --no-turbo-fast-api-calls"
  : "";
const runner = `node --no-warnings ${flags} --import tsx "${join(root, "scripts", "go-wasm-exec.ts")}"`;
const testKernels = (variant: string) =>
  start(`The ${variant} kernels`, "go", ["test", "-count=1", "-exec", runner, "./wasm/simd"], {
    ...cases,
    ...wasmTarget,
    ORTOLAN_KERNELS: join(dist, `ortolan-${variant}.wasm`),
  });
await Promise.all([
  start("Native Go", "go", ["test", "./..."], cases),
  testKernels("simd").then(() => testKernels("relaxed-simd")),
]);

const tests = join(root, "web", "test");
const files = readdirSync(tests).filter((name) => name.endsWith(".test.js"));
run("node", ["--import", "tsx", "--test", "--test-concurrency=2", "--test-reporter=spec", ...files], {
  cwd: tests,
  env: { ...cases, ORTOLAN_TARBALL: pack() },
});

for (const folder of Object.values(cases)) {
  console.log(`\nConformance on ${basename(folder)}:`);
  tool("tsx", ["scripts/conformance/main.ts", "--dir", folder]);
}
