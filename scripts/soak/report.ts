/** Prints a figure. One that does not hold makes the command fail. */
export function report(holds: boolean, text: string): void {
  console.log(`${holds ? "ok    " : "FAILED"} ${text}`);
  if (!holds) process.exitCode = 1;
}

export const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
