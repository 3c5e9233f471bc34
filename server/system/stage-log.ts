import type { Stage, StagesSoFar } from "../core/model/stages";
import { awakeNow } from "./awake-clock";

/** Tells whoever watches a project being set up which stage is under way, and what the earlier ones found. */
export class StageLog {
  private readonly stages = new Map<string, Stage>();

  constructor(private readonly onChange: (soFar: StagesSoFar) => void = () => undefined) {}

  get ended(): Stage[] {
    return [...this.stages.values()];
  }

  begin(name: string): void {
    this.onChange({ ended: this.ended, running: { name, since: Date.now() } });
  }

  /** A stage that has ended before keeps its first result: a later look only finds its work done. */
  end(...stages: Stage[]): void {
    for (const stage of stages) if (!this.stages.has(stage.name)) this.stages.set(stage.name, stage);
    this.onChange({ ended: this.ended, running: null });
  }

  /** If `work` throws, the stage is noted as failed, and the error is left to say why. */
  async time<T>(
    name: string,
    work: () => Promise<T>,
    describe: (result: T) => Pick<Stage, "passed" | "found">,
  ): Promise<T> {
    const started = awakeNow();
    let outcome = { passed: false, found: "Failed" };
    this.begin(name);
    try {
      const result = await work();
      outcome = describe(result);
      return result;
    } finally {
      this.end({ name, ...outcome, durationMs: awakeNow() - started });
    }
  }
}
