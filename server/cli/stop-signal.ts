/** Aborts on Ctrl-C, a closed terminal or SIGTERM. A second one ends the process at once, as usual. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => stop.abort());
  return stop.signal;
}
