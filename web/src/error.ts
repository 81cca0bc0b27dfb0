/** What the runtime says about a failure. The last three fields are set where a node is at fault. */
export interface ErrorDetails {
  code: string;
  message: string;
  node?: string;
  operator?: string;
  opset?: number;
}

/** Every error that Ortolan throws. `code` is stable across releases. */
export class OrtolanError extends Error implements ErrorDetails {
  override readonly name = "OrtolanError";
  declare readonly code: string;
  declare readonly node?: string;
  declare readonly operator?: string;
  declare readonly opset?: number;

  constructor({ message, ...details }: ErrorDetails, options?: ErrorOptions) {
    super(message, options);
    Object.assign(this, details);
  }
}

export function failure(code: string, problem: string, cause?: unknown): OrtolanError {
  return new OrtolanError({ code, message: `${code}: ${problem}` }, cause === undefined ? {} : { cause });
}

/** An error's message without its code, for use in another message. */
export const reasonOf = ({ message }: Error): string => message.replace(/^[A-Z_]+: /, "");
