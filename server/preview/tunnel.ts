import { connect } from "node:http2";
import type { Duplex } from "node:stream";

/** Many connections over one stream of bytes. HTTP/2 keeps them apart, and holds a fast sender back. */
export interface Tunnel {
  /** A connection to whatever the other end knows by this name. */
  open(name: string): Duplex;
  close(): void;
}

const WINDOW_BYTES = 1024 ** 2;

export function tunnelOver(line: Duplex): Tunnel {
  const session = connect("http://tunnel", {
    createConnection: () => line,
    settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
  });
  // Each of its connections fails too, and is dealt with there.
  session.on("error", () => undefined);
  session.once("connect", () => session.setLocalWindowSize(4 * WINDOW_BYTES));
  return {
    open: (name) => session.request({ ":method": "CONNECT", ":authority": name }),
    close: () => session.destroy(),
  };
}

/** Passes on what each sends to the other, until either fails or both have ended. */
export function join(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.pipe(to);
    from.on("error", () => to.destroy());
    from.once("close", () => from.readableEnded || to.destroy());
  }
}
