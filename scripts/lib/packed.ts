// Gives tests the package as its users get it.
import { cpSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "./project.ts";

const scratch: string[] = [];
process.on("exit", () => {
  for (const folder of scratch) rmSync(folder, { recursive: true, force: true });
});

/** Makes a folder outside the checkout, which is removed when this process ends. */
export function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ortolan-")));
  scratch.push(folder);
  return folder;
}

let tarball = process.env.ORTOLAN_TARBALL;

/** Returns the path of a tarball of what is in dist/. `npm test` packs one for all test files. */
export function pack(): string {
  if (!tarball) {
    const folder = scratchFolder();
    run("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], {
      stdio: ["ignore", "ignore", "inherit"],
    });
    tarball = join(folder, readdirSync(folder)[0] as string);
  }
  return tarball;
}

/** Returns a new project outside the checkout that has the tarball installed, and a copy of the folder `sources`. */
export function installPacked(sources?: string, env?: NodeJS.ProcessEnv): string {
  const project = scratchFolder();
  if (sources) cpSync(sources, project, { recursive: true });
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }\n');
  run("npm", ["install", "--silent", "--offline", "--no-audit", "--no-fund", pack()], { cwd: project, env });
  return project;
}
