import { listSome } from "../base/text";
import type { Policy } from "../model/policy";
import { hasRole, isOwnWork, type Requester, type Role } from "../model/roles";
import type { EventOf } from "./events";
import type { Patch } from "./patch";
import type { RunState } from "./state";

// A run notes what it may do when it starts. What is taken away later is taken from it too, before its next step.

type Withdrawal = EventOf<"power.withdrawn">;

/** What holds at this moment, outside the log. */
export interface Powers {
  policy: Required<Policy>;
  settings: { sandboxWaived: boolean; allowedCommands: string[]; allowedTools: string[]; separateApprover?: boolean };
  /** Null once the account, or the key that was used, is gone. Left out where nothing rests on that person. */
  authorRole?: Role | null;
  approverRole?: Role | null;
}

/** `yes` is its author's approval of their own task, and not of what someone else, or a lesser key, has steered it to. */
export function speaksForAuthor({ author }: RunState, person: Requester | undefined): boolean {
  return !person || (person.email === author?.email && (!person.key || hasRole(person.key, "approver")));
}

function hasLost(role: Role | null | undefined, least: Role): boolean {
  return role === null || (role !== undefined && !hasRole({ role }, least));
}

function nameOf(person: Requester | undefined): string {
  return person?.key ? `The key of ${person.name}` : (person?.name ?? "");
}

function withdrawal(power: Withdrawal["power"], why: string, names?: string[]): Withdrawal {
  return { type: "power.withdrawn", power, why, names };
}

/** What the run may no longer land on. */
export function withdrawnApprovals(
  run: RunState,
  { policy, settings, authorRole, approverRole }: Powers,
): Withdrawal[] {
  const { task, author, review } = run;
  const approver = review.approval?.by;
  const work = {
    author,
    coAuthors: review.coAuthors,
    review: run.source.kind === "branch" ? run.source : null,
  };
  return [
    task.yes && !policy.allowYes && withdrawal("yes", "This project no longer lets a change merge by itself."),
    task.yes &&
      policy.allowYes &&
      hasLost(authorRole, "approver") &&
      withdrawal("yes", `${nameOf(author)} may no longer approve, so the task can't merge by itself.`),
    task.yes &&
      policy.allowYes &&
      policy.evidence.required === true &&
      !task.evidence?.required &&
      withdrawal("yes", "This project now wants full evidence before a change merges by itself."),
    approver &&
      hasLost(approverRole, "approver") &&
      withdrawal("approval", `${nameOf(approver)} may no longer approve.`),
    approver &&
      settings.separateApprover === true &&
      isOwnWork(approver, work) &&
      withdrawal("approval", "In this project nobody approves their own work any more."),
  ].filter((event) => typeof event === "object");
}

export function withdrawnPowers(run: RunState, powers: Powers): Withdrawal[] {
  const { policy, settings, authorRole } = powers;
  const { task, worker, author, agent } = run;
  const commands = worker?.allowedCommands.filter((command) => !settings.allowedCommands.includes(command)) ?? [];
  const tools = worker?.allowedTools?.filter((tool) => !settings.allowedTools.includes(tool)) ?? [];
  const isBare = Boolean(worker?.sandboxProblem);
  const others = [
    commands.length > 0 && withdrawal("commands", `No longer allowed unasked: ${listSome(commands)}.`, commands),
    tools.length > 0 && withdrawal("tools", `No longer allowed unasked: ${listSome(tools)}.`, tools),
    isBare &&
      worker?.sandboxWaived === true &&
      !settings.sandboxWaived &&
      withdrawal("sandbox_waiver", "This project may no longer run without a sandbox."),
    isBare &&
      task.noSandbox &&
      hasLost(authorRole, "admin") &&
      withdrawal("no_sandbox", `${nameOf(author)} may no longer let a task go without a sandbox.`),
    agent !== null &&
      policy.reviewPlan &&
      !task.reviewPlan &&
      run.phase === "plan" &&
      withdrawal("unreviewed_plan", "This project now has every plan reviewed."),
    agent !== null &&
      policy.reviewCommands &&
      !task.reviewCommands &&
      withdrawal("unreviewed_commands", "This project now asks about unusual commands."),
  ];
  return [...withdrawnApprovals(run, powers), ...others.filter((event) => event !== false)];
}

export function afterWithdrawal({ task, worker, review }: RunState, { power, why, names = [] }: Withdrawal): Patch {
  const without = (list: string[] = []): string[] => list.filter((name) => !names.includes(name));
  const unapproved: Patch = { landing: null, review: { approval: null, withdrawn: why } };
  switch (power) {
    case "yes": {
      const rest = review.approval?.waived ? unapproved : review.byPerson ? {} : { review: { withdrawn: why } };
      return { ...rest, task: { ...task, yes: false } };
    }
    case "approval":
      return unapproved;
    case "commands":
      return { worker: worker && { ...worker, allowedCommands: without(worker.allowedCommands) } };
    case "tools":
      return { worker: worker && { ...worker, allowedTools: without(worker.allowedTools) } };
    case "sandbox_waiver":
      return { worker: worker && { ...worker, sandboxWaived: false } };
    case "no_sandbox":
      return { task: { ...task, noSandbox: false } };
    case "unreviewed_plan":
      return { task: { ...task, reviewPlan: true } };
    case "unreviewed_commands":
      return { task: { ...task, reviewCommands: true } };
  }
}
