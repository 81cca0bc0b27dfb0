// Lints all code, and checks the types of the source.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { cache, onPath, run, tool, wasmTarget } from "./lib/project.ts";

const GOLANGCI_VERSION = "2.12.2";

tool("biome", ["ci", "--error-on-warnings"]);
tool("tsc", []);

const folder = join(cache, `golangci-lint-${GOLANGCI_VERSION}`);
const golangci = join(folder, "bin", "golangci-lint");
// conda-forge's build takes seconds to install, where compiling takes minutes.
if (!existsSync(golangci) && onPath("micromamba")) {
  run("micromamba", [
    "create",
    "-qy",
    "--no-deps",
    "-p",
    folder,
    "-c",
    "conda-forge",
    `golangci-lint=${GOLANGCI_VERSION}`,
  ]);
} else if (!existsSync(golangci)) {
  const program = `github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v${GOLANGCI_VERSION}`;
  run("go", ["install", program], { env: { GOBIN: join(folder, "bin") } });
}
// Nearly every package builds for wasm, and some build for nothing else.
run(golangci, ["run"], { env: wasmTarget });
run(golangci, ["run", "./wasm/worker", "./demo/page"], { env: { ...wasmTarget, GOOS: "js" } });
run(golangci, ["run", "./webgpu/..."]);
run("go", ["mod", "tidy", "-diff"]);
