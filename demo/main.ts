import type * as Ortolan from "../web/src/index.ts";

declare const ortolan: typeof Ortolan;

const LONGEST_SIDE = 1600;
const RUNS = 10;

const element = <Kind>(id: string) => document.getElementById(id) as Kind;
const context = (id: string) => element<HTMLCanvasElement>(id).getContext("2d") as CanvasRenderingContext2D;
const [input, output] = [context("input"), context("output")];
const status = element<HTMLElement>("status");
const loading = ortolan.InferenceSession.create("edges.onnx");

function drawBird(): void {
  const sky = input.createLinearGradient(0, 0, 0, 480);
  sky.addColorStop(0, "#9fd0f5");
  sky.addColorStop(1, "#fdf3d8");
  input.fillStyle = sky;
  input.fillRect(0, 0, 640, 480);
  for (const [colour, outline] of [
    ["#5b3d26", "M0 400 Q320 345 640 385 V407 Q320 367 0 424 Z M322 320 h6 v55 h-6 Z M352 315 h6 v58 h-6 Z"],
    ["#c9793a", "M95 335 L215 245 Q275 160 365 150 L445 175 Q460 300 345 330 Q270 335 225 292 L112 358 Z"],
    ["#5e4630", "M190 275 Q270 180 365 195 Q350 285 190 275 Z"],
    ["#d9665b", "M445 128 L495 146 L445 160 Z"],
    ["#78865f", "M345 145 a55 55 0 1 0 110 0 a55 55 0 1 0 -110 0"],
    ["#f4e08a", "M405 132 a12 12 0 1 0 24 0 a12 12 0 1 0 -24 0"],
    ["#14110d", "M410 132 a7 7 0 1 0 14 0 a7 7 0 1 0 -14 0"],
  ] as const) {
    input.fillStyle = colour;
    input.fill(new Path2D(outline));
  }
}

async function drawFile(file: File): Promise<void> {
  const image = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
  for (const { canvas } of [input, output]) {
    canvas.width = Math.ceil(image.width * scale);
    canvas.height = Math.ceil(image.height * scale);
  }
  input.drawImage(image, 0, 0, input.canvas.width, input.canvas.height);
}

async function findEdges(): Promise<string> {
  const session = await loading;
  const { width, height } = input.canvas;
  const pixels = input.getImageData(0, 0, width, height);
  const feeds = { image: new ortolan.Tensor("uint8", pixels.data, [1, height, width, 4]) };
  let fastest = Infinity;
  let edges: Ortolan.Tensor | undefined;
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    ({ edges } = await session.run(feeds));
    fastest = Math.min(fastest, performance.now() - start);
  }
  (edges as Ortolan.Tensor<"float32">).data.forEach((strength, pixel) => {
    pixels.data.fill(255 * strength, 4 * pixel, 4 * pixel + 3);
    pixels.data[4 * pixel + 3] = 255;
  });
  output.putImageData(pixels, 0, 0);
  return `${width} × ${height} pixels in ${fastest.toFixed(1)} ms (best of ${RUNS} runs), on the ${session.placement.kernels} kernels.`;
}

async function show(draw: () => void | Promise<void>): Promise<void> {
  try {
    await draw();
    status.textContent = await findEdges();
  } catch (error) {
    status.textContent = String(error);
  }
}

const chooser = element<HTMLInputElement>("file");
chooser.addEventListener("change", () => {
  const file = chooser.files?.[0];
  if (file) void show(() => drawFile(file));
});
await show(drawBird);
