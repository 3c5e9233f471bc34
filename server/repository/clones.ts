import type { Config } from "../config/config";
import { Clone, projectFolder } from "./clone";
import { FolderUsers, type FolderUse } from "./folder-users";
import { KnownObjects } from "./known-objects";
import { SharedWork } from "./shared-work";

/** Holdpoint's clones of the projects' repositories, in one data folder. */
export class Clones {
  readonly users = new FolderUsers();
  private readonly shared = { known: new KnownObjects(), fetches: new SharedWork() };

  constructor(private readonly config: Config) {}

  /** Makes the clone if there is none yet. `location` is a folder or a URL. */
  async open(location: string): Promise<Clone> {
    await this.users.untilSteady(projectFolder(this.config.home, location));
    return Clone.open(this.config.home, location, this.config.env, this.shared);
  }

  /** For a run or a check. Nothing is cleared out of the project's clone and workspaces until `work` has ended. */
  use<T>(location: string, signal: AbortSignal, work: (use: FolderUse) => Promise<T>): Promise<T> {
    return this.users.share(projectFolder(this.config.home, location), signal, work);
  }
}
