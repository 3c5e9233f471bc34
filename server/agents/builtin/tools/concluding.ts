import { posix } from "node:path";
import { z } from "zod";
import { Plan } from "../../../core/model/checkpoint";
import { defineTool, optional } from "./contract";

const Sentence = z.string().trim().min(1);

export const submitPlan = defineTool({
  name: "submit_plan",
  description: "End planning. Name every file that you will change or create, tests included.",
  effect: "ends_turn",
  phases: ["plan"],
  input: z.object({ summary: Sentence, files: z.array(z.string()), steps: optional(z.array(z.string())) }),
  output: Plan,
  errors: [],
  run: ({ summary, files, steps = [] }) => ({
    summary,
    files: [...new Set(files.map((path) => posix.normalize(path)))],
    steps,
  }),
  present: (plan) => ({ output: "The plan is recorded.", events: [{ type: "plan.submitted", plan }] }),
});

const Summary = z.object({ summary: Sentence });

export const finish = defineTool({
  name: "finish",
  description:
    "Hand your change to the checks. The summary is for the reviewer and the commit: what all attempts changed, and why.",
  effect: "ends_turn",
  phases: ["edit"],
  input: Summary,
  output: Summary,
  errors: [],
  run: (input) => input,
  present: ({ summary }) => ({ output: "The checks will now run.", events: [{ type: "edit.finished", summary }] }),
});

const Question = z.object({ question: Sentence });

export const askHuman = defineTool({
  name: "ask_human",
  description: "Stop and ask a person, when the task is unclear or can't honestly be done as asked.",
  effect: "ends_turn",
  phases: ["plan", "edit"],
  input: Question,
  output: Question,
  errors: [],
  run: (input) => input,
  present: ({ question }) => ({
    output: "A person has been asked. Their answer follows.",
    events: [{ type: "run.blocked", reason: "question", message: question }],
  }),
});
