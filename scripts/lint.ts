// Lints all code, and checks the types of the source.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { cache, run, tool, wasmTarget } from "./lib/project.ts";

const GOLANGCI_VERSION = "v2.15.0";

tool("biome", ["ci", "--error-on-warnings"]);
tool("tsc", []);

const folder = join(cache, `golangci-lint-${GOLANGCI_VERSION}`);
const golangci = join(folder, "golangci-lint");
if (!existsSync(golangci)) {
  const program = `github.com/golangci/golangci-lint/v2/cmd/golangci-lint@${GOLANGCI_VERSION}`;
  run("go", ["install", program], { env: { GOBIN: folder } });
}
// Nearly every package builds for wasm, and some build for nothing else.
run(golangci, ["run"], { env: wasmTarget });
run(golangci, ["run", "./wasm/worker", "./demo/page"], { env: { ...wasmTarget, GOOS: "js" } });
run(golangci, ["run", "./webgpu/..."]);
run("go", ["mod", "tidy", "-diff"]);
