import { NO_PICTURES } from "../model/pictures";
import type { Source } from "../model/source";
import { NEW_ACP_AGENT } from "./acp/state";
import { NEW_BUILTIN_AGENT } from "./builtin/state";
import type { LoggedEvent } from "./events";
import { NO_EXPERIENCE } from "./experience";
import { STANDING } from "./patch";
import type { Maker, RunState } from "./state";
import type { Current } from "./upcast";

export function initialState({ runId, seq, at }: LoggedEvent, event: Current<"run.created">): RunState {
  const { source, task } = event;
  const maker = makerOf(source);
  return {
    ...STANDING.queued,
    ...maker,
    id: runId,
    seq,
    createdAt: at,
    updatedAt: at,
    projectId: event.projectId,
    taskId: event.taskId,
    task,
    attachments: event.attachments ?? [],
    issue: event.issue ?? null,
    author: event.person,
    delivery: event.delivery ?? null,
    convention: event.convention ?? null,
    limits: task.limits,
    phase: maker.agent ? "plan" : "verify",
    phaseReason: openingReason(source),
    worker: null,
    setup: null,
    gate: { kind: "due", earlier: null },
    errands: {},
    evidence: null,
    pictures: NO_PICTURES,
    landing: null,
    pull: null,
    undos: [],
    change: { base: null, files: [], summary: "", subject: null, handEdited: false, settled: [], checkedAgain: null },
    packages: { installedFiles: [], allowedScripts: [], answered: null },
    work: {
      plan: null,
      notes: [],
      images: [],
      answer: null,
      remark: "",
      unheard: false,
      allowedCall: null,
      underWay: null,
      steps: 0,
      attempts: 0,
      spending: { rows: [], complete: true, pricedUsd: 0, last: { tokens: 0, usd: 0 } },
      results: [],
      failures: [],
      replanned: false,
      weakeningsReturned: false,
      evidenceSent: false,
    },
    review: {
      byPerson: false,
      approval: null,
      lastApproval: null,
      withdrawn: null,
      answered: null,
      readings: {},
      ownMessage: null,
      branch: null,
      coAuthors: [],
      questions: [],
    },
    recovery: { crashes: 0, wait: null, unfitWorkers: [], resumedSinceSetup: false },
    time: { working: 0, model: 0, checks: 0, waiting: 0 },
    experience: NO_EXPERIENCE,
  };
}

function makerOf(source: Source): Maker {
  if (source.kind === "builtin") return { source, agent: NEW_BUILTIN_AGENT };
  return source.kind === "acp" ? { source, agent: NEW_ACP_AGENT } : { source, agent: null };
}

function openingReason(source: Source): string {
  switch (source.kind) {
    case "builtin":
    case "acp":
      return source.question ? "The question was asked." : "The task was created.";
    case "branch":
      return `${source.checkout ? "The working tree" : source.branch} was sent for review.`;
    case "undo":
      return `A person asked to undo run ${source.runId}.`;
  }
}
