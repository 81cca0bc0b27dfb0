/** Wraps an object in a proxy, and in turn each object that is read from it, as Vue's `reactive` does. */
export const observed = (value) =>
  typeof value === "object" && value !== null && !ArrayBuffer.isView(value) && Object.isExtensible(value)
    ? new Proxy(value, { get: (...access) => observed(Reflect.get(...access)) })
    : value;
