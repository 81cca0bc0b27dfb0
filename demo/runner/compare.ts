import type { Ortolan } from "./ortolan.ts";

function elementsOf(value: Ortolan.Value): ArrayLike<unknown> {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => Array.from(elementsOf(item)));
  return value instanceof Map ? [...value.values()] : value.data;
}

/** The greatest difference, and the greatest finite magnitude in the first value to set it against. */
export function compare(first: Ortolan.Value, second: Ortolan.Value) {
  const [expected, found] = [elementsOf(first), elementsOf(second)];
  let difference = expected.length === found.length ? 0 : Infinity;
  let magnitude = 0;
  let identical = 0;
  for (let i = 0; i < expected.length; i++) {
    const [a, b] = [Number(expected[i]), Number(found[i])];
    if (Number.isFinite(a)) magnitude = Math.max(magnitude, Math.abs(a));
    if (Object.is(expected[i], found[i])) identical++;
    else difference = Math.max(difference, Number.isNaN(a - b) ? Infinity : Math.abs(a - b));
  }
  const bytes = expected instanceof Uint8Array || expected instanceof Int8Array;
  return { difference, magnitude, identical, size: expected.length, bytes };
}
