// Real inputs for the text and speech models.
import { type StoredTensor, storeTensor } from "../lib/stored-tensors.ts";

/** "A small bird flies south each autumn." in BERT's vocabulary. */
export const sentence = [101, 1037, 2235, 4743, 10029, 2148, 2169, 7114, 1012, 102];

/** Six sentences about the ortolan, in the same vocabulary. */
export const paragraph = [
  101, 1996, 2030, 3406, 5802, 2003, 1037, 2235, 4743, 1997, 1996, 21122, 3436, 2155, 1012, 2009, 15910, 1999, 1996,
  4249, 1998, 2330, 5249, 1997, 2885, 1998, 2530, 4021, 1010, 2073, 1996, 3287, 10955, 2013, 1996, 2327, 1997, 1037,
  5747, 2030, 1037, 7318, 1012, 2169, 7114, 2009, 10029, 2148, 2408, 1996, 7095, 1998, 1996, 19604, 1010, 3262, 2011,
  2305, 1010, 1998, 2009, 15970, 1996, 3467, 1999, 1996, 11784, 1997, 3088, 1012, 1999, 3500, 2009, 2411, 3310, 2067,
  2000, 1996, 2200, 2492, 2073, 2009, 11300, 2098, 1012, 2009, 20323, 8079, 2005, 2087, 1997, 1996, 2095, 1010, 2021,
  14172, 9728, 2000, 2049, 2402, 1012, 2049, 3616, 2031, 5357, 2004, 8623, 2031, 4961, 3469, 1998, 25840, 2031, 2042,
  5985, 1010, 1998, 2009, 2003, 2085, 5123, 2011, 2375, 1012, 102,
];

/** "The small bird flies south each autumn." as the phoneme ids of piper's en_US-ljspeech-medium. */
export const phonemes = [
  1, 0, 41, 0, 59, 0, 3, 0, 31, 0, 25, 0, 120, 0, 54, 0, 122, 0, 24, 0, 3, 0, 15, 0, 120, 0, 62, 0, 122, 0, 17, 0, 3, 0,
  19, 0, 24, 0, 120, 0, 14, 0, 74, 0, 38, 0, 3, 0, 31, 0, 120, 0, 14, 0, 100, 0, 126, 0, 3, 0, 120, 0, 21, 0, 122, 0,
  32, 0, 96, 0, 3, 0, 120, 0, 54, 0, 122, 0, 32, 0, 102, 0, 25, 0, 10, 0, 2,
];

const int64 = (values: number[], ...dims: number[]) => storeTensor(BigInt64Array.from(values, BigInt), dims);

/** The ids, the attention mask and the token types of a batch of texts, padded to the longest. */
export function encoderInputs(...texts: number[][]): StoredTensor[] {
  const length = Math.max(...texts.map((ids) => ids.length));
  const ids = texts.flatMap((text) => Array.from({ length }, (_, i) => text[i] ?? 0));
  return [ids, ids.map(Math.sign), ids.map(() => 0)].map((values) => int64(values, texts.length, length));
}

/** The ids, their number, and the scales of the noise, the length and the durations' noise. Without noise, runs agree. */
export function voiceInputs(ids: number[]): StoredTensor[] {
  return [int64(ids, 1, ids.length), int64([ids.length], 1), storeTensor(Float32Array.of(0, 1, 0), [3])];
}
