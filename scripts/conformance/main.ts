// Runs a folder of ONNX backend tests on each provider, against the list of known failures.
//
//   npm run conformance -- [--dir FOLDER] [--providers go,wasm] [--only REGEXP] [--verbose]
//
// The default folder is ONNX's node set. --verbose also lists the known failures.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { locateCases } from "../lib/cases.ts";
import { type Provider, providers, runOn } from "./providers.ts";
import { findCases, judge, knownFailure, peerCarries } from "./suite.ts";

const { values: options } = parseArgs({
  options: {
    dir: { type: "string" },
    providers: { type: "string", default: providers.map(({ name }) => name).join() },
    only: { type: "string", default: "" },
    verbose: { type: "boolean", default: false },
  },
});

function stop(problem: string): never {
  console.error(problem);
  process.exit(2);
}

const chosen = options.providers
  .split(",")
  .map(
    (name) =>
      providers.find((p) => p.name === name) ??
      stop(`There is no provider "${name}"; choose from ${providers.map((p) => p.name)}.`),
  );
// npm runs a script in the project's root, and keeps the caller's folder in INIT_CWD.
const folder = resolve(
  process.env.INIT_CWD ?? "",
  options.dir ?? locateCases().ORTOLAN_NODE_CASES ?? stop("Name a folder with --dir."),
);
const cases = findCases(folder, new RegExp(options.only));
if (cases.length === 0) stop(`No case in ${folder} is chosen. Each is a folder with a model.onnx.`);
const carried = cases.map(({ name }) => peerCarries(join(folder, name)));

/** Prints each surprise, and returns the provider's row of the table. */
async function check(provider: Provider): Promise<(string | number)[]> {
  const start = performance.now();
  const outcomes = await runOn(provider, folder, cases);
  const names = provider.browser ? [provider.name, "javascript"] : [provider.name];
  const count = { passed: 0, carried: 0, known: 0, surprises: 0 };
  for (const [i, { name }] of cases.entries()) {
    const outcome = outcomes[i] ?? { message: "the case did not run" };
    const [problem, reason] = [judge(join(folder, name), outcome), knownFailure(name, names)];
    if (!problem) {
      count.passed++;
      count.carried += Number(carried[i]);
    }
    // No list excuses a crash.
    if (problem && reason && outcome.code !== "INTERNAL") {
      count.known++;
      if (options.verbose) console.log(`${provider.name}: ${name} fails, as is known. ${reason}`);
    } else if (problem || reason) {
      count.surprises++;
      process.exitCode = 1;
      console.log(
        `${provider.name}: ${name} ${problem ? `FAILS: ${problem}` : "PASSES, and is listed as a known failure"}`,
      );
    }
  }
  const seconds = Math.round((performance.now() - start) / 1000);
  return [provider.name, count.passed, count.carried, count.known, count.surprises, seconds];
}

const rows = [];
for (const provider of chosen) rows.push(await check(provider));
const header = [
  "Provider",
  `Pass, of ${cases.length}`,
  `Pass, of the ${carried.filter(Boolean).length} that onnxruntime-web can carry`,
  "Known failures",
  "Unexpected",
  "Seconds",
];
for (const cells of [header, header.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
console.log(
  "\nIt can carry a case whose inputs and outputs are all tensors of float16, float32, float64, bool, string or 8- to 64-bit integers.",
);
