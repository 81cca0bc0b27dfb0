// Counts live GPU buffers in Chromium. The adapter may be in software, so the model is tiny.
import { join } from "node:path";
import { build } from "esbuild";
import { launch, openPage } from "../lib/browser.ts";
import { TEST_GPU } from "../lib/gpu.ts";
import { dist, root } from "../lib/project.ts";
import { serve } from "../lib/server.ts";
import { report } from "./report.ts";

export interface Counts {
  /** After each fifth of the runs, and of the sessions. */
  runs: number[];
  sessions: number[];
  providers: string[];
}

export async function checkGpu(folder: string): Promise<void> {
  const entryPoints = [join(root, "scripts", "soak", "gpu-page.ts")];
  await build({ entryPoints, bundle: true, globalName: "soak", outfile: join(folder, "page.js") });
  const server = await serve({ "/dist/": dist, "/soak/": folder });
  const browser = await launch(TEST_GPU);
  try {
    const page = await openPage(browser, server.origin, ["/soak/page.js", "/dist/ortolan.min.js"]);
    const { runs, sessions, providers } = await page.evaluate<Counts>("soak.count()");
    report(String(providers) === "webgpu", `the runs were on ${providers.join(" and ")}`);
    report(
      Math.max(...runs) <= 2 * (runs[0] as number),
      `live GPU buffers over 10,000 runs of 499 shapes: ${runs.join(", ")}`,
    );
    report(Math.max(...sessions) === 0, `live GPU buffers over 1,000 sessions: ${sessions.join(", ")}`);
  } finally {
    await browser.close();
    server.close();
  }
}
