import { isLockfile } from "../../core/model/dependency-files";
import { asideOf, ownFiles } from "../../core/run/answering";
import type { RunState } from "../../core/run/state";
import { unlessNoLog } from "../../store/damage";
import type { Session } from "../session";

// What an agent is told of the run that it follows, and of those that ask about its own.

export async function diffOfRun(session: Session, run: RunState): Promise<string> {
  const { base } = run.change;
  const files = ownFiles(run);
  const paths = files.map(({ path }) => path).filter((path) => !isLockfile(path));
  return base && paths.length > 0 ? session.clone.patch(base, await session.treeOf(base, files), paths) : "";
}

export async function asidesOf({ services }: Session, { agent }: RunState): Promise<string[]> {
  const asked = await Promise.all(
    (agent?.untoldQuestions ?? []).map(async (id) => services?.readRun(id).catch(unlessNoLog)),
  );
  return asked.flatMap((run) => (run?.work.answer ? [asideOf(run.task.goal, run.work.answer)] : []));
}
