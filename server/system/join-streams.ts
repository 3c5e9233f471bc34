import type { Duplex } from "node:stream";

/** Passes on what each sends to the other, until either fails or both have ended. */
export function joinStreams(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.pipe(to);
    from.on("error", () => to.destroy());
    from.once("close", () => from.readableEnded || to.destroy());
  }
}
