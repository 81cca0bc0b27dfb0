import type { StoredTensor } from "../lib/stored-tensors.ts";
import { encoderInputs, paragraph, phonemes, sentence, voiceInputs } from "./language.ts";

/** A prompt, and the tokens that onnxruntime chose after it. */
export interface Greedy {
  prompt: number[];
  tokens: number[];
}

/** A model, and the inputs to run it on. */
export interface Workload {
  name: string;
  /** The model's file name, without .onnx, or with `exported` its folder among the exports. */
  model: string;
  exported?: boolean;
  /** The inputs in the model's order, apart from those that `greedy` gives. Any others are made up. */
  inputs?: StoredTensor[];
  /** Marks a decoder with a cache. */
  greedy?: Greedy;
  /** The share of their range that outputs may differ by, where that is not the usual one. */
  tolerance?: number;
  /** The shape of the first input, where the model leaves it open. */
  dims?: number[];
  /** For each input, the least value of its noise, and the bound that it stays below. */
  ranges?: [number, number][];
  /** Marks an image input, and says what is drawn for it. Other inputs get noise. */
  picture?: "scene" | "line";
  /** Maps each state input to the output that feeds it in the next run, and gives its shape. */
  state?: Record<string, { from: string; dims: number[] }>;
}

export const realModels: Workload[] = [
  { name: "MobileNetV2, 224²", model: "mobilenetv2", dims: [1, 3, 224, 224], picture: "scene" },
  { name: "ResNet-18, 224²", model: "resnet18", dims: [1, 3, 224, 224], picture: "scene" },
  { name: "PP-OCRv4 detection, 320²", model: "ocr-detection", dims: [1, 3, 320, 320], picture: "scene" },
  { name: "PP-OCRv4 recognition, 48×320", model: "ocr-recognition", dims: [1, 3, 48, 320], picture: "line" },
  {
    name: "Silero VAD v5, one frame",
    model: "silero-v5",
    dims: [1, 576],
    state: { state: { from: "stateN", dims: [2, 1, 128] } },
  },
];

/** Activations are rounded to 8 bits in every layer, so the least difference before a rounding grows to a whole step. */
const quantised = { model: "minilm-quantized", tolerance: 0.05 };

export const languageModels: Workload[] = [
  { name: `MiniLM-L6, ${paragraph.length} tokens`, model: "minilm", inputs: encoderInputs(paragraph) },
  { name: `MiniLM-L6, ${sentence.length} tokens`, model: "minilm", inputs: encoderInputs(sentence) },
  { name: `MiniLM-L6 quantised, ${paragraph.length} tokens`, ...quantised, inputs: encoderInputs(paragraph) },
  { name: `MiniLM-L6 quantised, ${sentence.length} tokens`, ...quantised, inputs: encoderInputs(sentence) },
  { name: "piper, one sentence", model: "piper", inputs: voiceInputs(phonemes) },
];

export const operators: Workload[] = [
  { name: "MatMul 512³, constant weights", model: "matmul" },
  { name: "MatMul 512³, two inputs", model: "matmul-inputs" },
  { name: "Conv 3×3, 64→64, 56²", model: "conv" },
  { name: "Depthwise 3×3, 144 × 56²", model: "depthwise" },
  { name: "MaxPool 3×3/2, 64 × 112²", model: "maxpool" },
  { name: "AveragePool 3×3/1, 64 × 112²", model: "averagepool" },
  { name: "Pad reflect 2, 64 × 112²", model: "pad" },
  { name: "MLP 32→64→4", model: "mlp" },
];

const legacyState = { h: { from: "hn", dims: [2, 1, 64] }, c: { from: "cn", dims: [2, 1, 64] } };

/** Other sizes and models, to show that the speed is not particular to the lists above. */
export const others: Workload[] = [
  { name: "MobileNetV2, batch of 3", model: "mobilenetv2", dims: [3, 3, 224, 224], picture: "scene" },
  { name: "PP-OCRv4 detection, 96×160", model: "ocr-detection", dims: [1, 3, 96, 160], picture: "scene" },
  { name: "PP-OCRv4 detection, 736×1280", model: "ocr-detection", dims: [1, 3, 736, 1280], picture: "scene" },
  { name: "PP-OCRv4 recognition, 2 × 48×777", model: "ocr-recognition", dims: [2, 3, 48, 777], picture: "line" },
  { name: "PP-OCR direction, 48×192", model: "ocr-direction", dims: [1, 3, 48, 192], picture: "line" },
  { name: "Silero VAD v4, one frame", model: "silero-v4", dims: [1, 1536], state: legacyState },
];
