import { fork, type ChildProcess } from "node:child_process";
import { setImmediate } from "node:timers/promises";
import type { FileResult, ProjectConfig } from "./compilation";

export const PARTNER_FLAG = "--partner";

/** One project as it is now. */
export interface SharedProject {
  /** The same for as long as the settings are. */
  identity: object;
  config: ProjectConfig;
  layout: string;
  /** The version of every file in the program. */
  versions: ReadonlyMap<string, string | undefined>;
  outputs: ReadonlyMap<string, string>;
  emit: boolean;
}

export interface PartnerJob extends Pick<SharedProject, "config" | "outputs" | "emit"> {
  id: number;
  files: readonly string[];
  /** What differs from the program of the last job. Null to start from nothing. */
  since: { changed: string[]; sameLayout: boolean } | null;
}

export interface PartnerResult {
  id: number;
  file: string;
  result: FileResult;
}

/**
 * A second process with the same program, since compilers up to version 6 use one core. It takes the files from the
 * back while this process takes them from the front, until they meet. So nothing ever waits for it: if it is slow to
 * start or dies, this process just gets further.
 */
export class Partner {
  private child: ChildProcess | null = null;
  private jobs = 0;
  private holds: SharedProject | null = null;

  constructor(
    /** The warm compiler's own file. */
    private readonly program: string,
    private readonly compilerFolder: string,
  ) {}

  async checkTogether(
    project: SharedProject,
    files: readonly string[],
    checkHere: (file: string) => FileResult | Promise<FileResult>,
  ): Promise<Map<string, FileResult>> {
    const child = (this.child ??= this.start());
    const { config, outputs, emit } = project;
    const job: PartnerJob = { id: ++this.jobs, config, outputs, emit, files, since: this.changesTo(project) };
    const results = new Map<string, FileResult>();
    const receive = ({ id, file, result }: PartnerResult): void => {
      if (id !== job.id) return;
      results.set(file, result);
      // Only a result proves that it had read the files before this check ended, and so before they were edited again.
      this.holds = project;
    };
    this.holds = null;
    child.on("message", receive);
    this.tell(job);
    for (const file of files) {
      await setImmediate();
      if (!results.has(file)) results.set(file, await checkHere(file));
    }
    child.off("message", receive);
    this.tell("stop");
    return results;
  }

  /** Gives its memory back. The next check starts another. */
  release(): void {
    this.child?.kill("SIGKILL");
    this.child = this.holds = null;
  }

  private changesTo({ identity, layout, versions }: SharedProject): PartnerJob["since"] {
    if (this.holds?.identity !== identity) return null;
    const changed = [...this.holds.versions].filter(([file, version]) => versions.get(file) !== version);
    return { changed: changed.map(([file]) => file), sameLayout: layout === this.holds.layout };
  }

  private tell(message: PartnerJob | "stop"): void {
    // One that has died, as past its memory limit, would only die again. It stays dead, and sending fails quietly.
    this.child?.send(message, () => undefined);
  }

  private start(): ChildProcess {
    const options = { serialization: "advanced", stdio: "ignore" } as const;
    return fork(this.program, [PARTNER_FLAG, this.compilerFolder], options).on("error", () => undefined);
  }
}
