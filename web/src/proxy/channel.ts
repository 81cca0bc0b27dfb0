// The page's line to the one proxy worker, which lives for as long as it has sessions.
import type { Progress } from "../download.ts";
import { failure, OrtolanError } from "../error.ts";
import { inBaseUrl } from "../modules.ts";
import { platform, WORKER_FILE } from "../platform.ts";
import { BUILD } from "../version.ts";
import type { Calls, Reply } from "./messages.ts";

/** A worker that has not answered by then is given up. */
const GREETING_MILLISECONDS = 10_000;

interface Extras {
  id?: number;
  transfer?: ArrayBuffer[];
  onProgress?(progress: Progress): void;
}

let current: Channel | undefined;
/** Set once a worker has failed to start. Another would fail too. */
let unavailable = false;
let lastId = 0;

export const nextId = (): number => ++lastId;

export class Channel {
  readonly #worker: Worker;
  readonly #pending = new Map<number, (reply: Reply) => void>();
  readonly #greeted: Promise<boolean>;
  #users = 0;
  #closed: OrtolanError | undefined;

  private constructor() {
    const stop = () => this.#close(failure("INTERNAL", "the proxy worker has stopped"));
    this.#worker = platform.startWorker?.(inBaseUrl(WORKER_FILE), stop) as Worker;
    this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => this.#pending.get(data.id)?.(data);
    this.#worker.onmessageerror = stop;
    const timer = setTimeout(stop, GREETING_MILLISECONDS);
    this.#greeted = this.call("greet", undefined)
      .then((build) => build === BUILD)
      .finally(() => clearTimeout(timer));
  }

  /** Gives undefined where no worker can be had. Otherwise `leave` must follow. */
  static async join(): Promise<Channel | undefined> {
    if (unavailable) return undefined;
    let channel: Channel | undefined;
    try {
      current ??= new Channel();
      channel = current;
      channel.#users++;
      if (await channel.#greeted) return channel;
    } catch {
      // The worker is forbidden, missing or silent.
    }
    unavailable = true;
    channel?.leave();
    return undefined;
  }

  /** The worker's end is what returns its memory at once. */
  leave(): void {
    if (--this.#users === 0) this.#close(failure("RELEASED", "the session has been released"));
  }

  #close(error: OrtolanError): void {
    this.#closed ??= error;
    if (current === this) current = undefined;
    this.#worker.terminate();
    for (const [id, settle] of this.#pending) settle({ id, error: { code: error.code, message: error.message } });
  }

  call<Name extends keyof Calls>(
    call: Name,
    argument: Parameters<Calls[Name]>[0],
    { id = nextId(), transfer = [], onProgress }: Extras = {},
  ): Promise<ReturnType<Calls[Name]>> {
    return new Promise<ReturnType<Calls[Name]>>((resolve, reject) => {
      if (this.#closed) throw this.#closed;
      try {
        this.#worker.postMessage({ id, call, argument }, transfer);
      } catch (cause) {
        throw failure("INVALID_INPUT", `an argument cannot be sent to the proxy worker: ${cause}`, cause);
      }
      this.#pending.set(id, (reply) => {
        try {
          if ("progress" in reply) onProgress?.(reply.progress);
          else if ("error" in reply) reject(new OrtolanError(reply.error));
          else resolve(reply.result as ReturnType<Calls[Name]>);
        } catch (cause) {
          reject(cause);
        }
      });
    }).finally(() => this.#pending.delete(id));
  }
}
