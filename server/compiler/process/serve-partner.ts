import { setImmediate } from "node:timers/promises";
import { classicCompiler } from "./classic";
import type { Compilation } from "./compilation";
import { collectGarbageWhenIdle, postponeCollecting } from "./memory";
import { Outputs } from "./outputs";
import type { PartnerJob, PartnerResult } from "./partner";

/** The other end of a `Partner`. It holds one project at a time, and ends when the warm compiler does. */
export function servePartner(compilerFolder: string): void {
  const compiler = classicCompiler(compilerFolder);
  let compile = compiler.open();
  let compilation: Compilation | null = null;
  let current: PartnerJob | "stop" = "stop";

  async function work(job: PartnerJob): Promise<void> {
    const { id, config, since, emit } = job;
    // A job that was called off while this process was starting is not worth parsing for.
    await setImmediate();
    if (current !== job) return;
    postponeCollecting();
    if (!since) compile = compiler.open();
    const outputs = new Outputs();
    for (const [path, text] of job.outputs) outputs.add(path, text);
    const previous = since?.sameLayout ? compilation : null;
    compilation = compile(config, { previous, changed: since?.changed ?? [], outputs });
    for (const file of job.files.toReversed()) {
      await setImmediate();
      if (current !== job) break;
      const result = compilation.check([file], emit).files.get(file);
      if (result) process.send?.({ id, file, result } satisfies PartnerResult);
    }
    collectGarbageWhenIdle();
  }

  process.on("disconnect", () => process.exit());
  process.on("message", (message: PartnerJob | "stop") => {
    current = message;
    if (message !== "stop") void work(message);
  });
}
