// The examples of docs/bundlers.md and docs/migrating.md, built by real bundlers from the tarball.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { cpSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { launch } from "../../scripts/lib/browser.ts";
import { root } from "../../scripts/lib/project.ts";
import { modelFolder } from "../../scripts/lib/real-models.ts";
import { serve } from "../../scripts/lib/server.ts";
import { installThirdParty } from "../../scripts/lib/third-party.ts";
import { examplesOf } from "./manual.js";
import { createProject, expectLogs } from "./packed-site.js";

const thirdParty = installThirdParty();
const require = createRequire(`${thirdParty}/`);
const vite = await import(pathToFileURL(require.resolve("vite")));
const webpack = promisify(require("webpack"));

const examples = { ...examplesOf("bundlers.md"), ...examplesOf("migrating.md") };
const { path, write, dist, folder } = createProject();
const browser = await launch();
after(() => browser.close());

const isolation = Object.fromEntries(
  examples.isolation
    .trim()
    .split("\n")
    .map((line) => line.split(": ")),
);
const html = (source, type = "module") => `<!doctype html><script type="${type}" src="${source}"></script>`;
const talkTo = (worker) => `const worker = ${worker};
  worker.onmessage = ({ data }) => console.log("worker: " + data);
  worker.onerror = (event) => reportError(new Error("the worker failed: " + event.message));
  worker.postMessage(Float32Array.of(3, 4));`;

cpSync(join(thirdParty, "@ricky0123/vad-web"), path("node_modules/@ricky0123/vad-web"), { recursive: true });
cpSync(join(modelFolder, "silero-v4.onnx"), path("public/silero.onnx"));
cpSync(join(modelFolder, "ocr-detection.onnx"), path("public/large.onnx"));
cpSync(join(root, "web", "test", "threads-page.js"), path("threads-page.js"));
write({
  "main.js": examples["main.js"],
  "worker.js": examples["worker.js"],
  "threads.js": `import ortolan from "ortolan";
    import { create, runOnce } from "./threads-page.js";
    ortolan.env.wasm.proxy = true;
    create(ortolan, "/large.onnx", 2).then(async (session) => {
      while ((await runOnce(ortolan, session, 64)).threads < 2);
      console.log("two threads, proxied: " + session.placement.proxied);
    });`,
  "plain/index.html": html("./app.js"),
  "plain/app.js": `import "../main.js";
    import "../threads.js";
    ${talkTo('new Worker(new URL("../worker.js", import.meta.url), { type: "module" })')}`,
  "aliased/index.html": html("./app.js"),
  "aliased/vite.config.js": examples["vite.config.js"],
  "aliased/webpack.config.js": examples["webpack.config.js"],
  // The library is CommonJS, and requires "onnxruntime-web" and "onnxruntime-web/wasm".
  "aliased/app.js": `import { NonRealTimeVAD } from "@ricky0123/vad-web";
    import { Tensor } from "onnxruntime-common";
    import ort, { env } from "onnxruntime-web/webgpu";
    const ortConfig = (theirs) => console.log("shared: " + [theirs.Tensor === Tensor, theirs.env === env, ort.env === env]);
    NonRealTimeVAD.new({ modelURL: "/silero.onnx", ortConfig }).then(async (vad) => {
      const { done } = await vad.run(new Float32Array(4000), 16000).next();
      console.log("silent: " + done);
    });`,
});
const sums = ["sum: 11,22", "worker: 13,24"];
const apps = {
  plain: [...sums, "two threads, proxied: true"],
  aliased: ["shared: true,true,true", "silent: true"],
};

/** Serves a folder as the site, with the model. Every site has the policy of the docs. */
async function expectSite(t, site, lines, policy = examples.policy.trim()) {
  cpSync(path("public"), path(site), { recursive: true });
  const server = await serve({ "/ortolan/": dist, "/": path(site) }, 0, { "Content-Security-Policy": policy });
  t.after(server.close);
  await expectLogs(browser, server.origin, lines);
}

for (const [app, lines] of Object.entries(apps)) {
  const viteOptions = {
    root: path(app),
    publicDir: path("public"),
    cacheDir: path(`node_modules/.vite-${app}`),
    logLevel: "error",
  };

  test(`Vite's dev server runs the ${app} app`, async (t) => {
    const server = await vite.createServer({
      ...viteOptions,
      server: { host: "127.0.0.1", port: 0, headers: isolation, fs: { allow: [folder] } },
    });
    t.after(() => server.close());
    await server.listen();
    await expectLogs(browser, server.resolvedUrls.local[0], lines);
  });

  test(`Vite builds the ${app} app`, async (t) => {
    await vite.build(viteOptions);
    await expectSite(t, `${app}/dist`, lines);
  });

  test(`webpack builds the ${app} app`, async (t) => {
    const config = app === "aliased" ? (await import(pathToFileURL(path(app, "webpack.config.js")))).default : {};
    const output = { path: path(app, "webpack") };
    const stats = await webpack({
      ...config,
      mode: app === "plain" ? "production" : "development",
      devtool: false,
      context: path(app),
      entry: "./app.js",
      output,
    });
    const { errors, warnings } = stats.toJson("errors-warnings");
    assert.deepEqual([...errors, ...warnings.filter(({ message }) => !/size limit|performance/.test(message))], []);
    write({ [`${app}/webpack/index.html`]: html("main.js", "") });
    await expectSite(t, `${app}/webpack`, lines);
  });
}

const PATH = join(root, "node_modules", ".bin") + delimiter + process.env.PATH;
const shell = (command) => execSync(command, { cwd: folder, env: { ...process.env, PATH }, stdio: "pipe" });

for (const [format, type] of Object.entries({ iife: "", esm: "module" })) {
  test(`esbuild's ${format} bundle needs one line, and its error gives that line`, async (t) => {
    const [bundle, copy] = examples.esbuild.replaceAll(/\bout\b/g, `${format}/js`).split("\n");
    shell(`${bundle} --format=${format}`);
    write({ [`${format}/index.html`]: html("js/main.js", type) });
    await assert.rejects(
      expectSite(t, format, ["sum: 11,22"]),
      /\/js\/ortolan-[\w-]+\.wasm: HTTP status 404.*cp node_modules\/ortolan\/dist\/ortolan-\*\.wasm/,
    );
    shell(copy);
    await expectSite(t, format, ["sum: 11,22"]);
  });
}

const forScriptTag = (example) => example.replace(/^import (.*) from "ortolan"/, "const $1 = ortolan");

test("a script tag, a module and importScripts work from another origin", async (t) => {
  const remote = await serve({ "/v1/": dist }, 0, {
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
  });
  t.after(remote.close);
  const script = `${remote.origin}/v1/ortolan.min.js`;
  write({
    "tag/index.html": html(script, "") + html("main.js", ""),
    "tag/main.js": forScriptTag(examples["main.js"]) + talkTo('new Worker("worker.js")'),
    "tag/worker.js": `importScripts("${script}");${forScriptTag(examples["worker.js"])}`,
    "inline/index.html": examples["script tag"].replace("https://static.example.com/ortolan", `${remote.origin}/v1`),
    "module/index.html": html("main.js"),
    "module/main.js": examples["main.js"].replace('"ortolan"', `"${remote.origin}/v1/ortolan.mjs"`),
  });
  const policy = `${examples.policy.trim()} ${remote.origin}`;
  await expectSite(t, "tag", sums, policy);
  await expectSite(t, "inline", ["[a, b]"], `${policy} 'unsafe-inline'`);
  await expectSite(t, "module", ["sum: 11,22"], policy);
});

for (const type of ["classic", "module"]) {
  test(`a ${type} service worker answers a request`, async (t) => {
    const source = examples["service-worker.js"];
    write({
      [`${type}-service/index.html`]: html("page.js"),
      [`${type}-service/worker.js`]:
        type === "classic" ? source : source.replace(/^.*/, 'import ortolan from "/ortolan/ortolan.mjs";'),
      [`${type}-service/page.js`]: `const controlled = new Promise((resolve) => (navigator.serviceWorker.oncontrollerchange = resolve));
        await navigator.serviceWorker.register("worker.js", { type: "${type}" });
        await controlled;
        console.log(await (await fetch("/infer", { method: "POST", body: "[5, 6]" })).text());`,
    });
    await expectSite(t, `${type}-service`, ["[15,26]"]);
  });
}

test("a policy that forbids wasm is told what to allow", async (t) => {
  write({
    "strict/index.html": html("/ortolan/ortolan.min.js", "") + html("main.js", ""),
    "strict/main.js": forScriptTag(examples["main.js"]),
  });
  await assert.rejects(expectSite(t, "strict", ["sum: 11,22"], "script-src 'self'"), /needs 'wasm-unsafe-eval'/);
});
