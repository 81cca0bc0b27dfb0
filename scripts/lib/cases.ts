import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { cache, root, run } from "./project.ts";

const NODE_SET = "onnx-node-1.22.0";

/**
 * Returns the environment variables that tell tests where the sets of cases are.
 * The sets are not in the repository. Without them those tests are skipped, except in CI.
 */
export function locateCases(): Record<string, string> {
  const folder = process.env.ORTOLAN_CASES ?? join(root, "..", "shared", "cases");
  if (!existsSync(folder)) {
    const problem = `there are no test cases in ${folder}; set ORTOLAN_CASES`;
    if (process.env.CI) throw new Error(problem);
    console.warn(`Skipping the conformance tests: ${problem}`);
    return {};
  }
  const unpacked = join(cache, NODE_SET);
  if (!existsSync(unpacked)) {
    mkdirSync(cache, { recursive: true });
    const partial = mkdtempSync(join(cache, "unpacking-"));
    run("tar", ["xf", join(folder, `${NODE_SET}.tar.xz`), "-C", partial]);
    renameSync(partial, unpacked);
  }
  return {
    ORTOLAN_NODE_CASES: join(unpacked, "node"),
    ORTOLAN_VALIDATION_CASES: join(folder, "validation"),
    ORTOLAN_FIELD_CASES: join(folder, "field"),
  };
}
