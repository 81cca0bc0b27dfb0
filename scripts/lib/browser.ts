import { existsSync } from "node:fs";
import { type Browser, chromium, type Page } from "playwright-core";
import { HARDWARE_GPU } from "./gpu.ts";
import { onPath, run, tool } from "./project.ts";
import { serve } from "./server.ts";

function findChromium(): string | undefined {
  const installed = ["/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", chromium.executablePath()];
  return (
    process.env.CHROMIUM_PATH ?? onPath("chromium", "google-chrome", "chromium-browser") ?? installed.find(existsSync)
  );
}

/** Returns the path of a Chromium, and installs one if there is none. */
export function ensureChromium(): string {
  if (!findChromium()) {
    if (process.getuid?.() === 0 && existsSync("/etc/debian_version") && !existsSync("/etc/lsb-release")) {
      run("apt-get", ["update", "-qq"]);
      run("apt-get", ["install", "-y", "-qq", "chromium"], { env: { DEBIAN_FRONTEND: "noninteractive" } });
    } else {
      tool("playwright-core", ["install", "chromium", "--no-shell"]);
    }
  }
  const path = findChromium();
  if (!path) throw new Error("no Chromium was found; set CHROMIUM_PATH");
  return path;
}

/** Headless Chromium drops the first request for a hardware adapter, so this makes one that nothing depends on. */
async function wakeGpu(browser: Browser): Promise<void> {
  const [server, page] = [await serve({}), await browser.newPage()];
  await page.goto(server.origin);
  await page.evaluate("navigator.gpu.requestAdapter()");
  await page.close();
  server.close();
}

export async function launch(flags: string[] = []): Promise<Browser> {
  const browser = await chromium.launch({ executablePath: ensureChromium(), args: ["--disable-quic", ...flags] });
  if (HARDWARE_GPU.every((flag) => flags.includes(flag))) await wakeGpu(browser);
  return browser;
}

/** Opens an empty page with one script tag for each path. */
export async function openPage(browser: Browser, origin: string, scripts: string[]): Promise<Page> {
  const page = await browser.newPage();
  await page.goto(origin);
  for (const url of scripts) await page.addScriptTag({ url });
  return page;
}
