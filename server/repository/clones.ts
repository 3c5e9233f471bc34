import type { Config } from "../config/config";
import { Clone } from "./clone";
import { KnownObjects } from "./known-objects";
import { SharedWork } from "./shared-work";

/** Holdpoint's clones of the projects' repositories, in one data folder. */
export class Clones {
  private readonly shared = { known: new KnownObjects(), fetches: new SharedWork() };

  constructor(private readonly config: Config) {}

  /** Makes the clone if there is none yet. `location` is a folder or a URL. */
  open(location: string): Promise<Clone> {
    return Clone.open(this.config.home, location, this.config.env, this.shared);
  }
}
