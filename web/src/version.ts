// scripts/lib/javascript.ts defines these.
declare const ORTOLAN_VERSION: string;
declare const ORTOLAN_BUILD: string;

export const VERSION: string = ORTOLAN_VERSION;
/** The version and a hash of the wasm files, each of which has the same text in its custom section "ortolan". */
export const BUILD: string = ORTOLAN_BUILD;
