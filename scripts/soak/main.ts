// The long checks of docs/safety.md, on what is in dist/.
//
//   soak [mutants] [steady] [gpu] [scaling] [large] [--mutants COUNT]
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { cache, dist, run } from "../lib/project.ts";
import { checkGpu } from "./gpu.ts";
import { buildName, checkLargeModels, checkScaling, checkSteadiness } from "./memory.ts";
import { checkMutants } from "./mutants.ts";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { mutants: { type: "string" } } });
const checks: Record<string, (folder: string) => Promise<void>> = {
  mutants: (folder) => checkMutants(folder, dist, buildName(), Number(values.mutants ?? 100_000)),
  steady: checkSteadiness,
  gpu: checkGpu,
  scaling: checkScaling,
  large: checkLargeModels,
};
const unknown = positionals.find((name) => !(name in checks));
if (unknown) throw new Error(`there is no check "${unknown}"; expected some of ${Object.keys(checks).join(", ")}`);

const folder = join(cache, "soak");
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
run("go", ["run", "./scripts/soak/models", folder]);
for (const [name, check] of Object.entries(checks)) {
  if (positionals.length === 0 || positionals.includes(name)) await check(folder);
}
