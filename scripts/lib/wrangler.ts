// Installs wrangler and workerd, and bundles Workers as a deployment would. Nothing is ever deployed.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { root } from "./project.ts";
import { installThirdParty } from "./third-party.ts";

const tools = () => installThirdParty(join(root, "web", "test", "cloudflare", "tools"));

/** Loads one of the packages that come with wrangler. */
export const requireTool = (name: string) => createRequire(join(tools(), "wrangler", "package.json"))(name);

function nodeForWrangler(): string {
  const installed = join(tools(), `node-${process.platform}-${process.arch}`, "bin", "node");
  if (existsSync(installed)) return installed;
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
  throw new Error("wrangler needs Node 22, which is installed for it only on x86-64 Linux; run this with Node 22");
}

/** Runs `wrangler deploy --dry-run` on a folder whose project has the package installed, and returns the upload's folder. */
export async function dryRun(folder: string): Promise<string> {
  const upload = join(folder, "upload");
  const wrangler = join(tools(), "wrangler", "bin", "wrangler.js");
  await promisify(execFile)(nodeForWrangler(), [wrangler, "deploy", "--dry-run", "--outdir", upload], {
    cwd: folder,
    // It gets no credentials, sends no reports, and without its banner looks for no update.
    env: {
      PATH: process.env.PATH,
      HOME: folder,
      CI: "true",
      WRANGLER_SEND_METRICS: "false",
      WRANGLER_SEND_ERROR_REPORTS: "false",
      WRANGLER_HIDE_BANNER: "true",
      WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
      CLOUDFLARE_CF_FETCH_ENABLED: "false",
    },
  });
  return upload;
}
