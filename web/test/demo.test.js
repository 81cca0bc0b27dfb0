// The demo's flows in Chromium, served from a folder that is not the host's root.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { launch } from "../../scripts/lib/browser.ts";
import { SOFTWARE_GPU } from "../../scripts/lib/gpu.ts";
import { cache, dist } from "../../scripts/lib/project.ts";
import { modelFolder } from "../../scripts/lib/real-models.ts";
import { serve } from "../../scripts/lib/server.ts";
import { examplesOf } from "./manual.js";

const server = await serve({ "/any/folder/": join(dist, "demo") });
const home = `${server.origin}/any/folder/`;
const browser = await launch([...SOFTWARE_GPU, "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]);
after(async () => {
  await browser.close();
  server.close();
});

const context = await browser.newContext({ reducedMotion: "reduce" });
const page = await context.newPage();
let hubIsUp = false;
const hubRequests = [];
await context.route("https://huggingface.co/**", (route) => {
  const file = route.request().url().split("/").at(-1);
  hubRequests.push(file);
  const content = hubIsUp ? { path: join(modelFolder, `minilm-${file.replace("model_", "")}`) } : { status: 503 };
  return route.fulfill({ ...content, headers: { "Access-Control-Allow-Origin": "*" } });
});

const surprises = [];
page.on("pageerror", (error) => surprises.push(error.message));
context.on("request", (request) => {
  const expected = [home, `blob:${server.origin}`, "https://huggingface.co/Xenova/all-MiniLM-L6-v2/"];
  if (request.method() !== "GET" || !expected.some((start) => request.url().startsWith(start))) {
    surprises.push(`${request.method()} ${request.url()}`);
  }
});
afterEach(() => assert.deepEqual(surprises.splice(0), []));
await page.goto(home);

const shows = (selector, hasText) => page.locator(selector).filter({ hasText }).first().waitFor();
const fixture = (name) => join(cache, "fixtures", `${name}.onnx`);
const choose = (name) => page.getByRole("radio", { name, exact: true }).check();

/** Waits until a pixel of the output has this red, green and blue. */
const showsColour = (x, y, colour) =>
  page.waitForFunction(
    ([x, y, colour]) => {
      const { data } = document.getElementById("output").getContext("2d").getImageData(x, y, 1, 1);
      return [...colour, 255].every((value, i) => Math.abs(value - data[i]) <= 2);
    },
    [x, y, colour],
  );

async function drop(...files) {
  const dataTransfer = await page.evaluateHandle((files) => {
    const transfer = new DataTransfer();
    for (const { name, type, bytes } of files) transfer.items.add(new File([new Uint8Array(bytes)], name, { type }));
    return transfer;
  }, files);
  await page.dispatchEvent("h1", "drop", { dataTransfer });
}

test("the first screen runs by itself, and says where and why", async () => {
  await shows("#latency", /^[\d.]+ ms$/);
  await shows("#provider", "CPU, relaxed SIMD");
  assert.match(await page.textContent("#reason"), /GPU/);
  await showsColour(125, 125, [0xff, 0xf0, 0xb0]);
  assert.deepEqual(hubRequests, []);
});

test("the picture can be saved, and the code on the page is the README's", async () => {
  const [download] = await Promise.all([page.waitForEvent("download"), page.press("#save", "Enter")]);
  const png = readFileSync(await download.path());
  assert.deepEqual(
    [download.suggestedFilename(), png.readUInt32BE(16), png.readUInt32BE(20)],
    ["ortolan.png", 760, 560],
  );
  assert.equal(await page.textContent("#use code"), examplesOf("../README.md")["index.html"].trim());
});

test("padding and pooling change a dropped image, by keyboard too", async () => {
  // From the left: 15 pixels of red, then green, and blue in the last 100. The output has a border of 60.
  const bytes = await page.evaluate(async () => {
    const stripes = new OffscreenCanvas(640, 100).getContext("2d");
    for (const [colour, left] of Object.entries({ red: 0, lime: 15, blue: 540 })) {
      stripes.fillStyle = colour;
      stripes.fillRect(left, 0, 640, 100);
    }
    return [...new Uint8Array(await (await stripes.canvas.convertToBlob()).arrayBuffer())];
  });
  await drop({ name: "stripes.png", type: "image/png", bytes });
  await showsColour(25, 105, [0, 255, 0]);
  await page.getByRole("radio", { name: "Reflect" }).focus();
  for (const colour of [
    [255, 0, 0],
    [0, 0, 255],
    [0, 0, 0],
  ]) {
    await page.keyboard.press("ArrowRight");
    await showsColour(25, 105, colour);
  }
  // This pixel's tile is half red and half green.
  await showsColour(78, 105, [127, 127, 0]);
  for (const [pooling, colour] of Object.entries({ Max: [255, 255, 0], Min: [0, 0, 0], None: [0, 255, 0] })) {
    await choose(pooling);
    await showsColour(78, 105, colour);
  }
  await drop({ name: "torn.png", type: "image/png", bytes: [1, 2, 3] });
  await shows("#picture-error", "cannot read torn.png");
});

test("the camera feeds the model until it is stopped", async () => {
  await page.getByRole("button", { name: "Use the camera" }).click();
  await shows("#latency-note", "760 × 600");
  await page.getByRole("button", { name: "Stop the camera" }).click();
  await page.locator("#output[aria-busy=false]").waitFor();
  assert.equal(await page.evaluate(() => document.getElementById("video").srcObject.active), false);
});

test("search survives a failed download, and ranks typed lines by meaning", async () => {
  await page.press("#query", "Enter");
  await shows("#search-error", "HTTP status 503");
  hubIsUp = true;
  await page.press("#query", "Enter");
  await shows("#matches li:first-child", "power button");
  assert.equal(await page.textContent("#search-error"), "");
  assert.equal(await page.getAttribute("#download", "value"), "1");
  await page.fill("#passages", `Stocks fell sharply.\nThe <i>kitten</i> is asleep.\n${"rain ".repeat(600)}`);
  await page.fill("#query", "a cat taking a nap");
  await shows("#matches li:first-child", "The <i>kitten</i> is asleep.");
  assert.equal(await page.locator("#matches li").count(), 3);
});

test("a model gets a plan, a profile and a comparison with WebGPU, for the shapes that are typed", async () => {
  await page.setInputFiles("#model-file", fixture("arithmetic"));
  await shows("#inputs", "float32 [rows, 2]");
  await shows("#operators", "Mul ×1");
  const shape = page.getByLabel("The shape of a");
  await shape.fill("many");
  await shape.press("Enter");
  await shows("#inspect-error", "expected whole numbers");
  await shape.fill("[500, 2]");
  await shape.press("Enter");
  await shows("#profile .readout", "gives [500, 2]");
  await shows("#plan .summary", "2 buffers, of 8.0 kB");
  await page.getByLabel("Step of the memory plan").press("Home");
  await shows("#plan .readout", /Step 1 of 2: Add .* with 4.0 kB/);
  await shows("#times", "WebGPU");
  assert.deepEqual(await page.locator("#agreement li").allTextContents(), [
    "“sum” agrees exactly.",
    "“product” agrees exactly.",
  ]);
  assert.match(await page.textContent("#race-note"), /imitates one on the CPU/);
});

test("a model with a recurrent state runs on guessed shapes, and takes a typed number", async () => {
  await page.setInputFiles("#model-file", join(modelFolder, "silero-v5.onnx"));
  await shows("#profile .readout", "else_branch");
  await page.getByLabel("The shape of input").fill("1, 576");
  const rate = page.getByLabel("The value of sr");
  await rate.fill("fast");
  await rate.press("Enter");
  await shows("#inspect-error", "expected a number");
  await rate.fill("16000");
  await rate.press("Enter");
  await shows("#profile .readout", "then_branch");
  assert.equal(await rate.inputValue(), "16000");
});

test("a dropped model finds its data file, and its names are shown as text", async () => {
  const file = (name, model) => ({ name, bytes: [...readFileSync(fixture(model))] });
  await drop({ name: "weights.bin", bytes: Array(8).fill(0) }, file("external.onnx", "external"));
  await shows("#model-sizes", "with 8 B of weights");
  await page.locator("#no-problems").waitFor();
  await drop(file("<img src=x>.onnx", "echo"));
  await shows("#model-name", "<img src=x>.onnx");
  await shows("#inputs", '<b>"');
  await shows("#outputs", "__proto__");
  assert.equal(await page.locator("#report img, #inputs b").count(), 0);
  await drop(file("faulty.onnx", "faulty"));
  await shows("#problems", "at Clear\ufffd[2J\ufffd\ufffd");
  await drop({ name: "noise.onnx", bytes: [255, 255, 255] });
  await shows("#problems", "MALFORMED_MODEL");
});

test("a long run leaves the page free to stop it", async () => {
  await page.click("#sample-minilm");
  await shows("#inspect-status", "Running on the CPU");
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await shows("#inspect-status", "Stopped.");
  const kilobytes = async (part) => Number.parseFloat(/[\d.]+ kB/.exec(await page.textContent(`#plan ${part}`)));
  assert.ok((await kilobytes(".readout")) <= (await kilobytes(".scale")), "the fullest step fits the arena");
});

test("each broken model gets its error, and the inspector names the node", async () => {
  const expected = {
    packed: /^INVALID_TENSOR .*511 bytes.*needs 512/,
    payload: /^INVALID_TENSOR .*16 bytes.*needs 4000000/,
    subgraph: /^UNEXPECTED_SUBGRAPH node "activation"/,
    reflect: /^INVALID_VALUE node "mirror".*too wide/,
    pooling: /^INVALID_ATTRIBUTE node "pool".*expected 4/,
    operators: /^UNSUPPORTED .*Levitate.*Teleport/,
  };
  const card = (name) => `[aria-labelledby=broken-${name}]`;
  for (const [name, error] of Object.entries(expected)) {
    await page.press(`${card(name)} .try`, "Enter");
    await shows(`${card(name)} output`, error);
  }
  await page.click(`${card("pooling")} .inspect`);
  await shows("#problems", "INVALID_ATTRIBUTE error at MaxPool “pool”, opset 19");
});

test("the page fits a phone, and follows dark mode", async () => {
  await page.setInputFiles("#model-file", fixture("arithmetic"));
  await shows("#times", "WebGPU");
  await page.setViewportSize({ width: 320, height: 640 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)));
  assert.ok((await red()) > 200);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await red()) < 50);
});
