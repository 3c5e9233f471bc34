import { createHash } from "node:crypto";
import { posix } from "node:path";
import { AGENT_ROOT } from "../../../agents/acp/paths";
import { ruleOnCommand } from "../../../core/model/command-policy";
import { needsApproval } from "../../../core/run/command-approval";
import { requestedPackages, unapprovedPackages } from "../dependencies";
import type { LiveChange } from "./live-change";
import { withPresentPowers } from "./meter";
import { askAbout } from "./own-tools";
import type { TurnLog } from "./turn-log";

/**
 * Answers an agent that asks before it runs a command. Null ends the turn at a checkpoint. The protocol has no place for
 * the reason of a refusal, so what the sandbox stops anyway is left to fail there, in words that the agent can read.
 */
export async function mayRun(log: TurnLog, change: LiveChange, command: string): Promise<true | null> {
  const ruling = ruleOnCommand(command);
  if (ruling.kind === "run") return true;
  const { session } = log;
  // The agent makes the call anew after the answer, so an approval goes by the command.
  const callId = createHash("sha256").update(command).digest("hex").slice(0, 16);

  if (ruling.kind === "dependency") {
    const run = await change.read();
    if (run.phase === "plan") return true;
    const folder = posix.relative(AGENT_ROOT, posix.resolve(AGENT_ROOT, ruling.folder)) || ".";
    const asked =
      (await unapprovedPackages(session, run)) ??
      (await requestedPackages(session, run, { callId }, { ...ruling, folder }));
    if (!("kind" in asked)) return true;
    log.end({ kind: "paused", events: askAbout(asked) });
    return null;
  }

  const run = await withPresentPowers(log);
  if (run.work.allowedCall === callId) await log.decide(() => [{ type: "approval.used" }]);
  if (!needsApproval(run, { callId }, command)) return true;
  const reason = ruling.kind === "ask" ? ruling.reason : "It is not among the commands that run unasked.";
  log.end({ kind: "paused", events: askAbout({ kind: "command", callId, command, reason }) });
  return null;
}
