// @ts-check
// Installs the locked packages if they are missing or stale. It is JavaScript because nothing is installed yet to run TypeScript.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

/** @param {string} path */
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  execSync("npm ci --include=dev", { stdio: "inherit" });
}
