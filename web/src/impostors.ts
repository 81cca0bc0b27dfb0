// What servers and checkouts give in place of the file that was wanted.

const SNIFFED_BYTES = 256;

/** Says what the bytes are, if they are one of the usual stand-ins. */
export function impostor(bytes: Uint8Array): string | undefined {
  // The copy is for shared buffers, which a TextDecoder refuses.
  const start = new TextDecoder().decode(Uint8Array.from(bytes.subarray(0, SNIFFED_BYTES)));
  if (/^\s*<(!doctype html|!--|(html|head|body|meta|script|title)[\s>])/i.test(start)) {
    return "an HTML page, which many servers send for a path that does not exist";
  }
  if (start.startsWith("version https://git-lfs."))
    return "a Git LFS pointer, which `git lfs pull` replaces with the file";
  return undefined;
}
