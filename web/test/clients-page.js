// Runs each client. clients.test.js bundles this once for Ortolan and once for the peer.
import Ocr from "@gutenye/ocr-browser";
import { env, pipeline } from "@huggingface/transformers";
import { MicVAD, NonRealTimeVAD } from "@ricky0123/vad-web";
import { env as runtime } from "onnxruntime-web";
import { speech } from "../../scripts/bench/inputs.ts";

// The peer needs this to stay off the network. Ortolan gets the same, and must not mind.
const wasmPaths = "/peer/";
const configure = ({ wasm }) => Object.assign(wasm, { wasmPaths, numThreads: 1 });
[runtime, env.backends.onnx].forEach(configure);
Object.assign(env, {
  allowLocalModels: true,
  allowRemoteModels: false,
  useBrowserCache: false,
  localModelPath: "/clients/",
});

globalThis.clients = {
  versions: () => runtime.versions,

  async embed(texts, device) {
    const extract = await pipeline("feature-extraction", "minilm", { device, dtype: "fp32" });
    const { data } = await extract(texts, { pooling: "mean", normalize: true });
    const provider = extract.model.sessions.model.placement?.provider;
    await extract.dispose();
    return { values: [...data], provider };
  },

  async segments() {
    const vad = await NonRealTimeVAD.new({
      modelURL: "/models/silero-v4.onnx",
      redemptionMs: 200,
      minSpeechMs: 200,
      ortConfig: ({ env }) => configure(env),
    });
    return (await Array.fromAsync(vad.run(speech(0, 64000), 16000))).map(({ start, end }) => [start, end]);
  },

  /** The microphone is a stream that never starts, so that both runtimes get the same frames. */
  async probabilities() {
    const found = [];
    const audioContext = new AudioContext();
    await audioContext.suspend();
    const vad = await MicVAD.new({
      model: "v5",
      baseAssetPath: "/clients/",
      onnxWASMBasePath: wasmPaths,
      audioContext,
      getStream: async () => audioContext.createMediaStreamDestination().stream,
      onFrameProcessed: ({ isSpeech }) => found.push(isSpeech),
    });
    for (let frame = 0; frame < 60; frame++) await vad.processFrame(speech(frame, 512));
    await vad.destroy();
    return found;
  },

  async read(lines) {
    const canvas = Object.assign(document.createElement("canvas"), { width: 320, height: 128 });
    const context = canvas.getContext("2d");
    context.fillStyle = "white";
    context.fillRect(0, 0, canvas.width, canvas.height);
    Object.assign(context, { fillStyle: "black", font: "30px sans-serif" });
    for (const [i, line] of lines.entries()) context.fillText(line, 16, 44 + 56 * i);
    const ocr = await Ocr.create({
      models: {
        detectionPath: "/models/ocr-detection.onnx",
        recognitionPath: "/models/ocr-recognition.onnx",
        dictionaryPath: "/models/ocr-dictionary.txt",
      },
    });
    return ocr.detect(canvas.toDataURL());
  },
};
