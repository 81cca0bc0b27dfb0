// Converts between pictures and the elements of tensors.
import { bodyOf, nameOf, request } from "./download.ts";
import { failure } from "./error.ts";
import { impostor } from "./impostors.ts";

export type ImageFormat = "RGB" | "RGBA" | "BGR" | "RBG";
export type ImageTensorLayout = "NCHW" | "NHWC";

export type ImageSource = ImageData | Exclude<CanvasImageSource, SVGImageElement> | Blob | string | URL;

interface LayoutOptions {
  /** The default is "NCHW". */
  tensorLayout?: ImageTensorLayout;
  /** One number for all channels, or one each for red, green, blue and alpha. The defaults are 255 and 0. */
  norm?: { mean?: number | readonly number[]; bias?: number | readonly number[] };
}

/** A float32 element is `(byte + bias) / mean`. A uint8 element is the byte. */
export interface FromImageOptions extends LayoutOptions {
  /** The tensor's channels. The default is "RGB", but "RGBA" for an `<img>`, as in onnxruntime-web. */
  tensorFormat?: ImageFormat;
  dataType?: "float32" | "uint8";
  resizedWidth?: number;
  resizedHeight?: number;
  /** These two have no effect, as in onnxruntime-web. */
  width?: number;
  height?: number;
}

/** A byte is `(element - bias) * mean`. For a uint8 tensor, the default mean is 1. */
export interface ToImageOptions extends LayoutOptions {
  /** The tensor's channels. The default is "RGB". A single channel is grey. */
  format?: ImageFormat;
}

type Pixels = Pick<ImageData, "data" | "width" | "height">;

const invalid = (problem: string, cause?: unknown) => failure("INVALID_INPUT", problem, cause);

function oneOf<Choice extends string>(name: string, given: Choice, choices: Choice[]): Choice {
  if (choices.includes(given)) return given;
  throw invalid(`${name} is ${JSON.stringify(given)}; expected one of ${choices.join(", ")}`);
}

/** Says where each channel of the format is in a pixel, and how it is scaled. */
function channelsOf(format: ImageFormat, norm: LayoutOptions["norm"], defaultMean: number) {
  return [...oneOf("the format", format, ["RGB", "RGBA", "BGR", "RBG"])].map((letter) => {
    const byte = "RGBA".indexOf(letter);
    const pick = (given: number | readonly number[] | undefined) => (typeof given === "number" ? given : given?.[byte]);
    return { byte, mean: pick(norm?.mean) ?? defaultMean, bias: pick(norm?.bias) ?? 0 };
  });
}

const isPlanar = ({ tensorLayout }: LayoutOptions) =>
  oneOf("tensorLayout", tensorLayout ?? "NCHW", ["NCHW", "NHWC"]) === "NCHW";

function surface(width: number, height: number): CanvasRenderingContext2D {
  const canvas =
    globalThis.document?.createElement("canvas") ?? (globalThis.OffscreenCanvas && new OffscreenCanvas(1, 1));
  if (!canvas) throw failure("UNSUPPORTED", "this needs a canvas, and the platform has none");
  return Object.assign(canvas, { width, height }).getContext("2d", {
    willReadFrequently: true,
  }) as CanvasRenderingContext2D;
}

function paint({ data, width, height }: Pixels): HTMLCanvasElement {
  const context = surface(width, height);
  context.putImageData(new ImageData(new Uint8ClampedArray(data), width, height), 0, 0);
  return context.canvas;
}

const isElement = (source: unknown): source is HTMLImageElement => (source as Element | undefined)?.localName === "img";

async function decode(source: Blob | string | URL): Promise<ImageBitmap> {
  if (!globalThis.createImageBitmap) throw failure("UNSUPPORTED", "this platform cannot decode images");
  const url = source instanceof Blob ? undefined : String(source);
  const bytes = url === undefined ? undefined : await bodyOf(await request(url), url);
  return createImageBitmap(bytes ? new Blob([bytes as Uint8Array<ArrayBuffer>]) : (source as Blob)).catch((cause) => {
    const found = (bytes && impostor(bytes)) ?? "not an image that can be decoded";
    throw invalid(`${nameOf(url ?? "the Blob")} is ${found}`, cause);
  });
}

async function pixelsOf(source: ImageSource, options: FromImageOptions): Promise<Pixels> {
  if (typeof source === "string" || source instanceof URL || source instanceof Blob) {
    const bitmap = await decode(source);
    return pixelsOf(bitmap, options).finally(() => bitmap.close());
  }
  if (isElement(source)) {
    await source.decode().catch((cause) => {
      throw invalid(`the image ${nameOf(source.src)} cannot be loaded`, cause);
    });
  }
  const sizes = (source ?? {}) as Partial<HTMLVideoElement & VideoFrame>;
  const ownWidth = sizes.videoWidth ?? sizes.displayWidth ?? sizes.width;
  const ownHeight = sizes.videoHeight ?? sizes.displayHeight ?? sizes.height;
  if (!ownWidth || !ownHeight) throw invalid("the source is not an image, or has no pixels");
  const { resizedWidth: width = ownWidth, resizedHeight: height = ownHeight } = options;
  if (![width, height].every((extent) => Number.isSafeInteger(extent) && extent > 0)) {
    throw invalid(`the size is ${width} × ${height}; expected whole numbers of 1 or more`);
  }
  if ("data" in source) {
    if (source.data.length !== 4 * ownWidth * ownHeight) throw invalid("the image's data must have 4 bytes a pixel");
    if (width === ownWidth && height === ownHeight) return source;
  }
  const context = surface(width, height);
  context.imageSmoothingQuality = "high";
  try {
    context.drawImage("data" in source ? paint(source) : source, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  } catch (cause) {
    throw invalid(`the image cannot be read: ${cause}`, cause);
  }
}

export async function readImage(
  source: ImageSource,
  options: FromImageOptions,
): Promise<{ data: Float32Array | Uint8Array; dims: number[] }> {
  const raw = oneOf("dataType", options.dataType ?? "float32", ["float32", "uint8"]) === "uint8";
  const format = options.tensorFormat ?? (isElement(source) ? "RGBA" : "RGB");
  const channels = raw ? channelsOf(format, {}, 1) : channelsOf(format, options.norm, 255);
  const planar = isPlanar(options);
  const { data: bytes, width, height } = await pixelsOf(source, options);
  const count = width * height;
  const data = new (raw ? Uint8Array : Float32Array)(count * channels.length);
  const stride = planar ? 1 : channels.length;
  channels.forEach(({ byte, mean, bias }, channel) => {
    const first = planar ? channel * count : channel;
    for (let i = 0; i < count; i++) data[first + i * stride] = ((bytes[4 * i + byte] as number) + bias) / mean;
  });
  return { data, dims: planar ? [1, channels.length, height, width] : [1, height, width, channels.length] };
}

/** Takes the first image of a batch. */
export function writeImage(
  data: ArrayLike<number>,
  type: string,
  dims: readonly number[],
  options: ToImageOptions,
): ImageData {
  const planar = isPlanar(options);
  const [first = 0, second = 0, third = 0] = dims.slice(-3);
  const [depth, height, width] = planar ? [first, second, third] : [third, first, second];
  const channels = channelsOf(options.format ?? "RGB", options.norm, type === "uint8" ? 1 : 255);
  const fits = depth === channels.length || (!options.format && (depth === 1 || depth === 4));
  if (dims.length < 3 || dims.length > 4 || !fits || data.length === 0) {
    throw invalid(
      `the dims [${dims}] are not those of an ${planar ? "NCHW" : "NHWC"} image in ${options.format ?? "RGB"}`,
    );
  }
  if (!globalThis.ImageData) throw failure("UNSUPPORTED", "this platform has no ImageData");
  const count = width * height;
  const bytes = new Uint8ClampedArray(4 * count).fill(255);
  const stride = planar ? 1 : depth;
  channels.forEach(({ byte, mean, bias }, channel) => {
    const start = (channel % depth) * (planar ? count : 1);
    for (let i = 0; i < count; i++) bytes[4 * i + byte] = ((data[start + i * stride] as number) - bias) * mean;
  });
  return new ImageData(bytes, width, height);
}

export function encodeImage(image: ImageData): string {
  if (!globalThis.document) throw failure("UNSUPPORTED", "toDataURL needs a document; use toImageData in a worker");
  return paint(image).toDataURL();
}
