// Installs the bundlers and clients that tests run. They are large, so they stay out of the root's packages.
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { cache, root, run } from "./project.ts";

/** Returns the node_modules for the package.json and the lock file in a folder. */
export function installThirdParty(manifests = join(root, "web", "test", "third-party")): string {
  const lock = createHash("sha256").update(readFileSync(join(manifests, "package-lock.json")));
  const folder = join(cache, `third-party-${lock.digest("hex").slice(0, 8)}`);
  if (!existsSync(folder)) {
    mkdirSync(cache, { recursive: true });
    const partial = mkdtempSync(join(cache, "installing-"));
    cpSync(manifests, partial, { recursive: true });
    run("npm", ["ci", "--ignore-scripts", "--silent", "--no-audit"], { cwd: partial });
    renameSync(partial, folder);
  }
  return join(folder, "node_modules");
}
