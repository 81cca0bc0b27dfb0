const PREAMBLE_BYTES = 8;
const IMPORT_SECTION = 2;
const MEMORY_SECTION = 5;
const SHARED_WITH_MAXIMUM = 3;
/** 65,536 pages, which is all that 32 bits reach. */
const MAXIMUM = [0x80, 0x80, 0x04];

/**
 * Returns a copy of one of Ortolan's modules whose memory is shared, so that one file serves with and without threads.
 * The memory has no maximum so far. It is all of its section in the runtime, and the only import of the kernels.
 */
export function shareMemory(module: Uint8Array, imported: boolean): Uint8Array<ArrayBuffer> {
  let at = PREAMBLE_BYTES;
  const number = () => {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = module[at++] ?? 0;
      value += scale * (byte & 0x7f);
    }
    return value;
  };
  while (at < module.length) {
    const id = module[at++];
    const header = at;
    const size = number();
    const start = at;
    at += size;
    if (id !== (imported ? IMPORT_SECTION : MEMORY_SECTION)) continue;
    const content = [...module.subarray(start, at), ...MAXIMUM];
    // The limits are a flag of 0 and the minimum, in which no byte is 0.
    content[content.lastIndexOf(0)] = SHARED_WITH_MAXIMUM;
    const shared = new Uint8Array(header + 1 + content.length + module.length - at);
    shared.set(module.subarray(0, header));
    shared.set([content.length, ...content], header);
    shared.set(module.subarray(at), header + 1 + content.length);
    return shared;
  }
  throw new Error("the module has no memory");
}
