/** Runs asynchronous jobs one at a time, in the order that they are added. */
export class Queue {
  #pending = 0;
  #last: Promise<unknown> = Promise.resolve();

  get busy(): boolean {
    return this.#pending > 0;
  }

  /** A job starts within this call if none is ahead of it. */
  add<Result>(job: () => Promise<Result>): Promise<Result> {
    const result = this.#pending++ > 0 ? this.#last.then(job) : job();
    const end = () => this.#pending--;
    this.#last = result.then(end, end);
    return result;
  }
}
