import { safeToExit } from "../system/uninterrupted";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Aborts on Ctrl-C, a closed terminal or SIGTERM. A second one ends the process, as usual, but not in the midst of a
 * landing: npm passes on the Ctrl-C that the terminal has sent already, so one key press can be two signals.
 */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  const onSignal = (name: NodeJS.Signals): void => {
    if (stop.signal.aborted) void safeToExit().then(() => dieOf(name));
    else stop.abort();
  };
  // Not `once`: execa's own listener ends the process if it finds no other, and by then this one would be gone.
  for (const name of SIGNALS) process.on(name, onSignal);
  // A write to a terminal that has closed fails, and that error would otherwise end the process at once.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  return stop.signal;

  function dieOf(name: NodeJS.Signals): void {
    process.off(name, onSignal);
    process.kill(process.pid, name);
  }
}
