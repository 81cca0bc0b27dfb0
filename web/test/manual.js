// Reads the manual's examples, for the tests that run them.
import assert from "node:assert/strict";
import { exec } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { root } from "../../scripts/lib/project.ts";

export const readPage = (page) => readFileSync(join(root, "docs", page), "utf8");

/** The code blocks of a page in docs/ that have a title, by title. */
export const examplesOf = (page) =>
  Object.fromEntries(
    [...readPage(page).matchAll(/^```\w+ title="(.+?)"\n(.*?)^```/gms)].map((match) => match.slice(1)),
  );

/** Runs every example of a page in a tab that has the script tag. `expected` has what each prints, by title. */
export async function expectExamples(tab, page, expected) {
  const examples = examplesOf(page);
  assert.deepEqual(Object.keys(examples), Object.keys(expected));
  for (const [title, code] of Object.entries(examples)) {
    const printed = await tab.evaluate(`(async ({ InferenceSession, Tensor, OrtolanError, inspect }, lines) => {
      const console = { log: (...parts) => lines.push(parts.join(" ")), table: (rows) => lines.push(JSON.stringify(rows)) };
      ${code}
      return lines.join("\\n");
    })(ortolan, [])`);
    assert.match(printed, expected[title], title);
  }
}

/** Runs a curl command of docs/workers.md against a server, and gives the JSON that it prints. */
export async function curl(title, origin, token = "") {
  const env = { ...process.env, WORKER: origin, TOKEN: token, no_proxy: "*" };
  return JSON.parse((await promisify(exec)(examplesOf("workers.md")[title], { env })).stdout);
}

export async function expectAdder(origin, token) {
  const { outputs, error } = await curl("request", origin, token);
  assert.deepEqual(outputs?.[0], { name: "sum", datatype: "FP32", shape: [1, 2], data: [11, 22] }, error);
}
