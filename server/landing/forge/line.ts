import type { ForgeSite } from "../../core/model/forge";
import type { Clock } from "../../system/clock";

export interface LineOptions {
  site: ForgeSite;
  token: string;
  /** The proxy for an address, or null. */
  proxyFor: (address: string) => string | null;
  clock: Clock;
}

/** The one way to a forge's API, which all of its repositories share. */
export class ForgeLine {
  /** The requests so far that the forge counts against its allowance. */
  counted = 0;

  constructor(readonly options: LineOptions) {}

  /** Ends the requests and the waits that are under way. */
  close(): void {}
}
