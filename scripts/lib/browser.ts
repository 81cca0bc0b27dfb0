import { existsSync } from "node:fs";
import { type Browser, chromium, type Page } from "playwright-core";
import { onPath, run, tool } from "./project.ts";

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

export const launch = (flags: string[] = []): Promise<Browser> =>
  chromium.launch({ executablePath: ensureChromium(), args: ["--disable-quic", ...flags] });

/** Opens an empty page with one script tag for each path. */
export async function openPage(browser: Browser, origin: string, scripts: string[]): Promise<Page> {
  const page = await browser.newPage();
  await page.goto(origin);
  for (const url of scripts) await page.addScriptTag({ url });
  return page;
}
