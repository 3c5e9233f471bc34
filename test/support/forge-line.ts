import { ForgeLine } from "../../server/landing/forge/line";
import { openForge } from "../../server/landing/forge/open";

/** Its time moves only when it is slept on, or by `pass`. */
export function steppedClock() {
  let now = Date.now();
  const slept: number[] = [];
  return {
    slept,
    now: () => now,
    pass: (ms: number) => void (now += ms),
    async sleep(ms: number) {
      slept.push(ms);
      now += ms;
    },
  };
}

/** A client on a line of its own. */
export async function connect({ kind, url, path }, token: string) {
  const clock = steppedClock();
  const line = new ForgeLine({ site: { kind, url }, token, proxyFor: () => null, clock });
  return { forge: await openForge({ kind, url, path }, line), line, clock };
}

/** The start of an image, which is not valid UTF-8. */
export const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
