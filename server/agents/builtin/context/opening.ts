import { posix } from "node:path";
import { isLockfile } from "../../../core/model/dependency-files";
import type { Candidate } from "../../../core/model/verdict";
import { estimateTokens, grown, promptLimit, recentExchanges } from "../../../core/run/builtin/context-budget";
import type { ShownFile } from "../../../core/run/builtin/events";
import type { Exchange } from "../../../core/run/builtin/state";
import type { EventOf } from "../../../core/run/events";
import { latestResult } from "../../../core/run/gate-state";
import type { BuiltinRun } from "../../../core/run/state";
import type { Clone } from "../../../repository/clone";
import { ProjectIndex } from "../index/project-index";
import { definitionsFor } from "../tools/catalog";
import { describeAttempt, showExchange, summaries } from "./history";
import { fixedLayer, hasHandedOver, instructionsFor, reasonToReturn, showSections } from "./prompt";
import { Room } from "./room";
import { wantFile, wantsOfFailures, wantsOfPlan, wantsOfReturn, type Want } from "./wants";
import { showFile, WorkingSet } from "./working-set";

/** Tokens. Every request of a conversation pays for its opening again, so even a large context gets no more. */
const MOST = { files: 10_000, diff: 6000, outline: 2000, summaries: 1500 };
/** Of what the fixed layer leaves. The rest is for the conversation to grow into. */
const OPENING_SHARE = 0.6;
/** Of the context, however long the fixed layer: without its newest result or failure an agent can't go on. */
const LEAST_SHARE = 0.1;

const EDITING = ["edit_file", "write_file"];
const CHECKING = ["run_type_check", "run_tests"];

export interface Sources extends Candidate {
  clone: Clone;
  contextTokens: number;
}

export type Opening = Omit<EventOf<"conversation.compacted">, "type">;

function toolTokens(run: BuiltinRun): number {
  return estimateTokens(JSON.stringify(definitionsFor({ ...run, agent: { ...run.agent, conversation: null } })));
}

function roomFor(run: BuiltinRun, contextTokens: number): Room {
  const fixed = estimateTokens([instructionsFor(run), ...fixedLayer(run), ...reasonToReturn(run)].join("\n\n"));
  const left = promptLimit(contextTokens) - fixed - toolTokens(run);
  return new Room(Math.max(left * OPENING_SHARE, contextTokens * LEAST_SHARE));
}

/** The working set for the first attempt at a plan. */
export async function retrieveFiles(run: BuiltinRun, { clone, tree, contextTokens }: Sources): Promise<ShownFile[]> {
  const index = await ProjectIndex.of(clone, tree);
  const wants = wantsOfPlan(index, run);
  const set = await WorkingSet.read(clone, tree, index, wants);
  roomFor({ ...run, phase: "edit" }, contextTokens).within(grown(MOST.files, run.agent), (room) =>
    set.add(wants, room),
  );
  return set.files;
}

/** The first message of a conversation. If one is open, this is its compaction. */
export async function composeOpening(run: BuiltinRun, sources: Sources): Promise<Opening> {
  const { clone, base, tree, contextTokens } = sources;
  const { conversation } = run.agent;
  const exchanges = conversation?.exchanges ?? [];
  const recent = conversation ? recentExchanges(conversation) : [];
  const index = await ProjectIndex.of(clone, tree);
  const { needed, useful } = wantsOf(index, run, recent);
  const set = await WorkingSet.read(clone, tree, index, [...needed, ...useful]);
  const changed = run.change.files.map(({ path }) => path).filter((path) => !isLockfile(path));

  // Room is handed out in order of need, which is not the order of the prompt.
  const room = roomFor(run, contextTokens);
  const share = (part: number, most = Infinity): number => Math.min(most, room.tokens * part);
  const isAfterGate = conversation ? conversation.afterGate : run.gate.kind === "judged";
  const verdict = isAfterGate ? latestResult(run.gate)?.feedback : undefined;
  const feedback = verdict && room.takeEnds(verdict, share(1 / 3));
  const kept: string[] = [];
  const keep = (exchange: Exchange, part: Room): boolean => {
    const text = showExchange(exchange);
    if (!part.take(text)) return false;
    set.shownElsewhere(exchange.target, exchange.output);
    kept.unshift(text);
    return true;
  };
  const [newest, ...older] = recent.toReversed();
  if (newest && !keep(newest, room)) kept.push(room.takeEnds(showExchange(newest), share(2 / 3)));
  const check = latestFailure(exchanges);
  const failures = check && check !== newest && room.takeEnds(check.output, share(1 / 3));
  room.within(share(2 / 3), (part) => set.add(needed, part));
  room.within(share(4 / 5), (part) => older.every((exchange) => keep(exchange, part)));
  const steps = summaries(exchanges.slice(0, exchanges.length - kept.length), room, share(1 / 2, MOST.summaries));
  const diff = changed.length > 0 && room.takeEnds(await clone.patch(base, tree, changed), share(1 / 3, MOST.diff));
  const paths = run.phase === "plan" ? (run.setup?.outline ?? "").split("\n") : [];
  const outline = room.takeLines(paths, share(1 / 2, MOST.outline));
  // Files that the agent has had in view once, and is not working on, earn less room the second time.
  room.within(grown(MOST.files / (conversation ? 2 : 1), run.agent), (part) => set.add(useful, part));
  const attempts = room.takeLines(run.work.results.slice(0, -1).map(describeAttempt), MOST.summaries);

  const prompt = [
    ...fixedLayer(run),
    ...showSections([["Files, those closest to the goal first", outline.join("\n")]]),
    ...set.files.map(showFile),
    ...showSections([
      ["Earlier attempts", attempts.join("\n")],
      ["Your change so far, already applied", diff],
    ]),
    ...reasonToReturn(run),
    ...showSections([
      [conversation ? "What the checks said before this attempt" : "What the checks said", feedback],
      ["Your earlier steps, whose results recall can find", steps],
      ["What your last check said", !kept.some((text) => check && text.includes(check.output)) && failures],
      ["Your latest steps. Go on from here", kept.join("\n\n")],
    ]),
  ].join("\n\n");
  return { system: instructionsFor(run), prompt, contextTokens, toolTokens: toolTokens(run), kept: kept.length };
}

function latestFailure(exchanges: readonly Exchange[]): Exchange | undefined {
  const latest = CHECKING.map((tool) => exchanges.findLast(({ name }) => name === tool));
  return latest.find((check) => check?.typeErrors?.length || check?.failedTests?.length);
}

/** `needed` is what the edit under way can't do without. No cap holds for it but the context's own. */
function wantsOf(
  index: ProjectIndex,
  run: BuiltinRun,
  recent: readonly Exchange[],
): { needed: Want[]; useful: Want[] } {
  const exchanges = run.agent.conversation?.exchanges ?? [];
  const editing = exchanges.findLast(({ name }) => EDITING.includes(name));
  const line = Number(/ line (\d+)/.exec(editing?.output ?? "")?.[1] ?? 1);
  const pointedTo = recent.filter(({ inView }) => inView).reverse();
  const check = latestFailure(exchanges);
  const firstTry = run.phase === "edit" && run.agent.workingSet !== null;
  return {
    needed: [
      ...(editing ? [wantFile(index, run, posix.normalize(editing.target), [line])] : []),
      ...pointedTo.map(({ target }) => wantFile(index, run, posix.normalize(target))),
    ],
    useful: [
      ...(check ? wantsOfFailures(index, run, check) : []),
      ...(firstTry ? wantsOfPlan(index, run) : hasHandedOver(run) ? wantsOfReturn(index, run) : []),
    ],
  };
}
