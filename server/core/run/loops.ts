import { callInput, type ToolCall } from "../model/conversation";

const LONGEST_CYCLE = 4;
const ROUNDS_TO_HINT = 3;
const ROUNDS_AFTER_HINT = 2;

export interface Repetition {
  /** The calls of each of the latest replies. */
  replies: string[];
  /** Replies since the model was told that it repeats itself. Null if it hasn't been, or has stopped. */
  sinceHint: number | null;
}

export const NO_REPETITION: Repetition = { replies: [], sinceHint: null };

/** Equal for calls that differ only in spacing or in the order of their arguments. */
function callKey(call: Pick<ToolCall, "name" | "input">): string {
  const input = callInput(call);
  return JSON.stringify([call.name, input instanceof Object ? Object.entries(input).sort() : call.input]);
}

/** The length of the cycle that the latest replies have gone round often enough for a hint. */
function cycleOf(replies: readonly string[]): number | null {
  for (let length = 1; length <= LONGEST_CYCLE; length++) {
    const rounds = replies.slice(-length * ROUNDS_TO_HINT);
    if (rounds.length < length * ROUNDS_TO_HINT) break;
    if (rounds.every((reply, index) => reply === rounds[index % length])) return length;
  }
  return null;
}

export function withReply(
  { replies, sinceHint }: Repetition,
  calls: readonly Pick<ToolCall, "name" | "input">[],
): Repetition {
  const latest = [...replies, calls.map(callKey).join()].slice(-LONGEST_CYCLE * ROUNDS_TO_HINT);
  return { replies: latest, sinceHint: sinceHint !== null && cycleOf(latest) ? sinceHint + 1 : null };
}

/** A small model that is only told to try another way does not find one. */
const WAYS_FORWARD = {
  plan: "Call submit_plan now, with the files that must change.",
  edit: "If the goal is met, call finish. If it is not, make a different change.",
  answer: "Call answer now, with what you have found.",
  outside: "If the goal is met, end your turn. If it is not, try something else.",
};

/** What to tell the model, or why to stop, or null while it is getting on. */
export function judgeRepetition(
  { replies, sinceHint }: Repetition,
  turn: keyof typeof WAYS_FORWARD,
): { hint: string } | { stop: string } | null {
  const length = cycleOf(replies);
  if (!length) return null;
  const what = length === 1 ? "the same call" : `the same ${length} calls in turn`;
  if (sinceHint === null) {
    return {
      hint: `You have made ${what} ${ROUNDS_TO_HINT} times, and once more will give nothing new. If the task can't be done, call ask_human. ${WAYS_FORWARD[turn]}`,
    };
  }
  return sinceHint >= length * ROUNDS_AFTER_HINT ? { stop: `The agent kept making ${what}, even after a hint.` } : null;
}
