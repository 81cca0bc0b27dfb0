import { Tokenizer } from "@huggingface/tokenizers";
import { InferenceSession, type Ortolan, Tensor, timed } from "./ortolan.ts";

/** all-MiniLM-L6-v2 is meant for no more than this. */
const MAX_TOKENS = 256;

let tokenizer: Tokenizer;
let session: Ortolan.InferenceSession;

async function readJson(url: string): Promise<object> {
  const response = await fetch(url).catch((cause) => {
    throw new Error(`cannot read ${url}: ${cause.message}`);
  });
  if (!response.ok) throw new Error(`cannot read ${url}: HTTP status ${response.status}`);
  return response.json();
}

/** Loads a BERT model, and the tokenizer in a folder. It posts its progress. */
export async function loadEncoder(model: string, folder: string): Promise<void> {
  const [vocabulary, settings] = await Promise.all([
    readJson(`${folder}tokenizer.json`),
    readJson(`${folder}tokenizer_config.json`),
  ]);
  tokenizer = new Tokenizer(vocabulary, settings);
  session = await InferenceSession.create(model, { onProgress: (progress) => postMessage({ progress }) });
}

/** Gives the bytes of one float32 vector for each token. */
export async function encode(text: string) {
  const { ids } = tokenizer.encode(text);
  // The last token is the separator, which stays.
  ids.splice(MAX_TOKENS - 1, Math.max(0, ids.length - MAX_TOKENS));
  const row = (values: number[]) => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
  const feeds = { input_ids: row(ids), attention_mask: row(ids.map(() => 1)), token_type_ids: row(ids.map(() => 0)) };
  const [{ last_hidden_state }, milliseconds] = await timed(() => session.run(feeds));
  const { data } = last_hidden_state as Ortolan.Tensor<"float32">;
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return { bytes, tokens: ids.length, milliseconds, placement: session.placement };
}
