import { rm } from "node:fs/promises";
import { findAgent, whyNotHere, whyNotWith } from "../../../agents/acp/catalogue";
import { installAgent } from "../../../agents/acp/install";
import { readRules, ruleFolders } from "../../../agents/builtin/rules/instructions";
import { listSkills } from "../../../agents/builtin/rules/skills";
import { UserFacingError } from "../../../core/base/errors";
import type { BlockReason, Survey } from "../../../core/run/events";
import type { AcpRun } from "../../../core/run/state";
import { makeSocketFolder } from "../../../system/socket-folder";
import type { Session } from "../../session";
import { modelFor, waitForProvider, whyNotPay } from "../model";
import { PATIENCE, takeTurn, type Patience } from "./turn";

/** The agent's own way to find a repository's rules is off, along with the repository's say over its hooks. */
export async function survey({ clone }: Session, base: string): Promise<Survey> {
  const skills = await listSkills(clone, base);
  return {
    outline: "",
    instructions: await readRules(clone, base, "."),
    ruleFolders: ruleFolders((await clone.listFiles(base)).keys()),
    skills: skills.map(({ path, description }) => ({ name: path, description })),
  };
}

export async function perform(
  session: Session,
  run: AcpRun,
  { delayMs }: { delayMs: number },
  patience: Patience = PATIENCE,
): Promise<void> {
  const block = async (reason: BlockReason, message: string): Promise<void> => {
    await session.record([{ type: "run.blocked", reason, message }]);
  };
  const { machine } = session.app.pool;
  const agent = findAgent(machine.home, run.source.name);
  const unfitMachine = whyNotHere(agent, machine.sandbox);
  if (unfitMachine) return block("environment", unfitMachine);
  await waitForProvider(session, delayMs);
  const model = await modelFor(session, run, "generate");
  if (model instanceof UserFacingError) return block("provider", model.message);
  const unfit = whyNotWith(agent, model.connection, run.task);
  if (unfit) return block("provider", unfit);
  const unpaid = await whyNotPay(session, run, model);
  if (unpaid) return block("budget", unpaid);

  const installed = await installAgent(machine, agent, { signal: session.signal, onProgress: session.announce });
  const own = await makeSocketFolder("agent");
  try {
    await takeTurn(session, run, { agent, installed, own, model, patience });
  } finally {
    await rm(own, { recursive: true, force: true });
  }
}
