// Makes inputs in the page: pictures with text for the vision models, and something like speech for the voice detectors.
import type { Workload } from "./workloads.ts";

/** A seeded generator of numbers between -1 and 1. */
export function noise(seed: number): () => number {
  let state = seed + 1;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return state / 2 ** 31;
  };
}

const arrays = {
  float32: "Float32Array",
  float64: "Float64Array",
  float16: "Float16Array",
  int64: "BigInt64Array",
  int32: "Int32Array",
  int16: "Int16Array",
  int8: "Int8Array",
  uint8: "Uint8Array",
  bool: "Uint8Array",
};

/** The elements of a tensor, spread evenly from `least` up to, but without, `bound`. */
export function spread(type: string, length: number, [least, bound]: [number, number], seed: number) {
  const data = new globalThis[arrays[type as "float32"] as "Float32Array"](length);
  const next = noise(seed);
  const element = type.startsWith("float")
    ? Number
    : type === "int64"
      ? (x: number) => BigInt(Math.floor(x))
      : Math.floor;
  for (let i = 0; i < length; i++) data[i] = element(least + ((bound - least) * (next() + 1)) / 2) as number;
  return data;
}

export function picture(kind: NonNullable<Workload["picture"]>, dims: readonly number[]): Float32Array {
  const [batch = 1, , height = 1, width = 1] = dims;
  const context = new OffscreenCanvas(width, height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  const data = new Float32Array(batch * 3 * height * width);
  const grain = noise(0);
  for (let image = 0; image < batch; image++) {
    const paper = context.createLinearGradient(0, 0, width, height);
    paper.addColorStop(0, "#fdf6e3");
    paper.addColorStop(1, `hsl(${200 + 70 * image} 60% 80%)`);
    context.fillStyle = paper;
    context.fillRect(0, 0, width, height);
    context.fillStyle = "#123";
    context.font = `${kind === "line" ? 32 : 22}px sans-serif`;
    for (let y = 35; y < height; y += 57) context.fillText(`Ortolan reads line ${y + image}`, 6 + (y % 35), y);
    const pixels = context.getImageData(0, 0, width, height).data;
    for (let i = 0; i < 3 * height * width; i++) {
      const byte = pixels[4 * (i % (height * width)) + Math.floor(i / (height * width))] as number;
      data[image * 3 * height * width + i] = byte / 127.5 - 1 + 0.02 * grain();
    }
  }
  return data;
}

/** One frame, at 16 kHz, of vowels with a gliding pitch, separated by near silence. */
export function speech(frame: number, length: number): Float32Array {
  const hiss = noise(frame);
  return Float32Array.from({ length }, (_, i) => {
    const time = (frame * length + i) / 16000;
    const loudness = Math.max(0, Math.sin(2 * Math.PI * 0.6 * time)) * (0.6 + 0.4 * Math.sin(2 * Math.PI * 4 * time));
    const phase = 2 * Math.PI * (130 * time - 3 * Math.cos(2 * Math.PI * 1.3 * time));
    const formants = [550 + 200 * Math.sin(9 * time), 1500 + 500 * Math.sin(7 * time), 2600];
    let voice = 0;
    for (let harmonic = 1; harmonic < 26; harmonic++) {
      const gain = formants.reduce((sum, formant) => sum + 1 / (1 + ((130 * harmonic - formant) / 90) ** 2), 0);
      voice += (gain * Math.sin(harmonic * phase)) / Math.sqrt(harmonic);
    }
    return 0.25 * loudness * voice + 0.002 * hiss();
  });
}
