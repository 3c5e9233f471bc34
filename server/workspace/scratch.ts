import { chmodSync, existsSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { WorkspaceFiles } from "./files";
import { removeFolder } from "./remove-folder";

/** The folder that one run's commands have as their `/tmp`. No check and no other run is given it. */
export class Scratch {
  constructor(
    readonly folder: string,
    /** The data folder. It may lie in the machine's own /tmp, and commands then find the workspace there. */
    private readonly home: string,
  ) {}

  holds(path: string): boolean {
    const isIn = (folder: string): boolean => `${posix.normalize(path)}/`.startsWith(`${folder}/`);
    return isIn("/tmp") && !isIn(this.home);
  }

  /** Its files, by the paths that commands know them by. As in a workspace, a link that leads out is refused. */
  files(): WorkspaceFiles {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    chmodSync(this.folder, 0o700);
    return new WorkspaceFiles(realpathSync(this.folder), "/tmp");
  }
}

/** The scratch folders of the runs that have worked on this machine. */
export class ScratchFolders {
  /** Only a process that has the log can tell. Any other leaves the folders alone. */
  hasEnded: ((runId: string) => Promise<boolean>) | null = null;
  private readonly parent: string;

  constructor(private readonly home: string) {
    this.parent = join(home, "scratch");
  }

  of(runId: string): Scratch {
    return new Scratch(join(this.parent, runId), this.home);
  }

  remove(runId: string): Promise<void> {
    return removeFolder(this.of(runId).folder);
  }

  /** For the runs that ended in another process, or just before a crash. */
  async sweep(): Promise<void> {
    for (const runId of existsSync(this.parent) ? readdirSync(this.parent) : [])
      if (await this.hasEnded?.(runId)) await this.remove(runId);
  }
}
