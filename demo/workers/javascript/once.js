/** A request that workerd drops never ends its load, so another takes over after this long. */
const TAKE_OVER_MILLISECONDS = 60_000;

/**
 * Returns a function that gives what `load` made, which runs once for the isolate unless it fails.
 *
 * A promise belongs to the request that made it, and never settles if that one is dropped.
 * So the other requests do not await it. Each polls with a timer of its own.
 */
export function once(load) {
  let value;
  let started;
  return async (env, context) => {
    while (!value && Date.now() - started < TAKE_OVER_MILLISECONDS) await scheduler.wait(5);
    if (!value) {
      started = Date.now();
      const loading = load(env)
        .then((loaded) => {
          value = loaded;
        })
        .finally(() => {
          started = undefined;
        });
      context.waitUntil(loading);
      await loading;
    }
    return value;
  };
}
