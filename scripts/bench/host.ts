// The engines that the benchmark runs in. Each opens fresh JavaScript realms, which are called pages here.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type BuildOptions, build } from "esbuild";
import type { Browser } from "playwright-core";
import { launch, openPage } from "../lib/browser.ts";
import { dist, root } from "../lib/project.ts";
import { modelFolder } from "../lib/real-models.ts";
import { serve } from "../lib/server.ts";
import { exportFolder } from "./exports.ts";
import type { Side } from "./realm.ts";

export interface Page {
  evaluate(expression: string): Promise<unknown>;
  close(): Promise<void>;
}

export interface Host {
  name: string;
  ours: Side;
  peer: Side;
  /** Gives a page whose global `bench` holds the exports of a file in this folder. It has loaded no runtime. */
  open(file: string): Promise<Page>;
  /** Waits until the work that opening and closing pages causes is over. */
  settle(): Promise<void>;
  close(): Promise<void>;
}

export const peerFolder = join(root, "node_modules", "onnxruntime-web", "dist");
const folders = { "/dist/": dist, "/peer/": peerFolder, "/models/": modelFolder, "/exports/": exportFolder };

async function bundle(file: string, options: BuildOptions = {}): Promise<string> {
  const entryPoints = [join(root, "scripts", "bench", file)];
  const { outputFiles } = await build({ ...options, entryPoints, bundle: true, write: false });
  return outputFiles[0]?.text ?? "";
}

/** Calls the functions of the object that `name` stands for in a page. */
export const remote = <Functions extends object>(page: Page, name: string) =>
  new Proxy({} as Functions, {
    get:
      (_, member: string) =>
      (...args: unknown[]) =>
        page.evaluate(`${name}.${member}(...${JSON.stringify(args)})`),
  });

/** A new page comes in a new window, and drawing that takes longer than a runtime takes to start. */
async function untilIdle(browser: Browser): Promise<void> {
  const [milliseconds, idleSeconds, attempts] = [150, 0.015, 20];
  const session = await browser.newBrowserCDPSession();
  const used = async () => {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    return processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
  };
  for (let attempt = 0; attempt < attempts; attempt++) {
    const before = await used();
    await sleep(milliseconds);
    if (Math.abs((await used()) - before) < idleSeconds) break;
  }
  await session.detach();
}

/** Flags give it WebGPU. */
export async function inChromium(gpuFlags?: string[]): Promise<Host> {
  const [server, browser, realm] = await Promise.all([serve(folders), launch(gpuFlags), bundle("realm-chromium.ts")]);
  return {
    name: `Chromium ${browser.version()}`,
    ours: { script: "/dist/ortolan.min.js", global: "ortolan" },
    peer: { script: `/peer/ort.${gpuFlags ? "webgpu" : "wasm"}.min.js`, global: "ort" },
    async open(file) {
      const tab = await openPage(browser, server.origin, []);
      await tab.addScriptTag({ content: realm + (await bundle(file, { globalName: "bench" })) });
      return tab;
    },
    settle: () => untilIdle(browser),
    async close() {
      await browser.close();
      server.close();
    },
  };
}

/** Each page is a process of this Node, without the flags and loaders of this one. */
export async function inNode(): Promise<Host> {
  const folder = mkdtempSync(join(tmpdir(), "ortolan-bench-"));
  const program = join(folder, "realm.cjs");
  writeFileSync(program, await bundle("realm-node.ts", { platform: "node" }));
  return {
    name: `Node ${process.versions.node}`,
    ours: { script: "/dist/ortolan.node.cjs", global: "ortolan" },
    peer: { script: "/peer/ort.node.min.js", global: "ort" },
    async open(file) {
      const child = fork(program, [JSON.stringify(folders)], { execArgv: [], serialization: "advanced" });
      const ended = once(child, "exit").then(([status]) => [{ error: `the process ended with status ${status}` }]);
      const page: Page = {
        async evaluate(expression) {
          child.send(expression);
          const [{ value, error }] = await Promise.race([once(child, "message"), ended]);
          if (error) throw new Error(error);
          return value;
        },
        async close() {
          child.kill();
          await ended;
        },
      };
      await page.evaluate(await bundle(file, { globalName: "bench" }));
      return page;
    },
    settle: async () => {},
    close: async () => rmSync(folder, { recursive: true }),
  };
}
