// What a page has in place of script tags and URLs, so that the same code runs in Chromium and in Node.

/** A runtime's script, and the global that it defines. */
export interface Side {
  script: string;
  global: string;
}

export interface Realm {
  load(side: Side): Promise<unknown>;
  /** Gives what a user would pass to create(): a URL or a path. */
  locate(url: string): string;
  read(url: string): Promise<Uint8Array>;
}

declare global {
  var realm: Realm;
}
