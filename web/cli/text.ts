// Everything that the command prints passes through asText or asJson.
import type { ValueMetadata } from "../src/index.ts";

/** Controls start terminal escapes and forge lines, and format characters hide or reorder text. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const printable = (text: string) =>
  text.replace(UNPRINTABLE, (character) =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );

export const asText = (lines: string[]) => lines.map((line) => `${printable(line)}\n`).join("");

/** JSON has no numbers for bigints that a double would round, nor for NaN and the infinities, so those become strings. */
function exact(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

export const asJson = (value: unknown) => asText([JSON.stringify(value, exact)]);

const MAX_PADDING = 48;

/** Indents the rows, and lines up their columns. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, Math.min(cell.length, MAX_PADDING));
  }
  return cells.map((row) => `  ${row.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join("  ")}`.trimEnd());
}

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const figure = (value: number) => String(Number(value.toPrecision(3)));

export function bytes(count: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 3);
  return `${figure(count / 1000 ** power)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

export const shapeText = (dims: readonly (number | string)[]) =>
  `[${dims.map((d) => (d === "" ? "?" : d)).join(", ")}]`;

export const shapesText = (shapes: Record<string, readonly number[]>) =>
  Object.entries(shapes)
    .map(([name, dims]) => `${name} ${shapeText(dims)}`)
    .join(", ");

export function typeText(value: ValueMetadata): string {
  if (value.isTensor) return `${value.type ?? "any"}${value.shape.length > 0 ? shapeText(value.shape) : ""}`;
  return `${value.kind} of ${value.key ? `${value.key} to ` : ""}${typeText(value.item)}`;
}
