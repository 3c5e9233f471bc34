import { posix } from "node:path";
import { z } from "zod";
import { firstLine } from "../../../core/base/text";
import { Plan } from "../../../core/model/checkpoint";
import { ruleOnCommand } from "../../../core/model/command-policy";
import { PagePath } from "../../../core/model/pictures";
import { Done } from "../../../core/model/task";
import { defineTool, fail, optional, type Tool } from "./contract";

const Sentence = z.string().trim().min(1);

/** With `proposes`, what the plan says of being done counts. The model is shown the same tool either way. */
const planTool = (proposes: boolean): Tool =>
  defineTool({
    name: "submit_plan",
    description:
      "End planning. Name every file that you will change or create, tests included. If you are asked to propose what counts as done, " +
      "give expect (the behaviour that a new test will prove), accept (a command that will exit 0) or neither (the existing checks stay green).",
    effect: "ends_turn",
    phases: ["plan"],
    input: z.object({
      summary: Sentence,
      files: z.array(z.string()),
      steps: optional(z.array(z.string())),
      expect: optional(z.string().trim()),
      accept: optional(z.string().trim()),
    }),
    output: z.object({ plan: Plan, done: Done.optional() }),
    errors: ["refused"],
    run({ summary, files, steps = [], expect, accept }) {
      const plan = { summary, files: [...new Set(files.map((path) => posix.normalize(path)))], steps };
      if (!proposes) return { plan };
      if (expect) return { plan, done: { kind: "expect" as const, text: expect } };
      if (!accept) return { plan, done: { kind: "refactor" as const } };
      // The gate runs it with no question, whatever the project's policy.
      if (ruleOnCommand(accept).kind === "run") return { plan, done: { kind: "accept" as const, command: accept } };
      return fail("refused", "accept takes only everyday commands, such as the project's scripts or its test runner.");
    },
    present: (submitted) => ({ output: "The plan is recorded.", events: [{ type: "plan.submitted", ...submitted }] }),
  });

export const submitPlan = planTool(false);
export const submitPlanWithDone = planTool(true);

const Account = z.object({ summary: Sentence, subject: optional(z.string().trim()) });
const AccountWithPages = Account.extend({ pages: optional(z.array(z.string().pipe(PagePath))) });
type Account = z.infer<typeof Account> & { pages?: string[] };

/** `pages` is shown only to the model of a project that has some. */
const finishTool = (hasPages: boolean): Tool =>
  defineTool<Account, Account, never>({
    name: "finish",
    description:
      "Hand your change to the checks. subject (one line, at most 72 characters, in the repository's style) and summary become the commit message: " +
      "describe all that the commit changes, as it now stands, not your latest fix or how you tested it. What else the reviewer should know goes beside the call." +
      (hasPages
        ? " The reviewer gets pictures of the pages that import what you changed. pages names more, by path, such as /posts/1."
        : ""),
    effect: "ends_turn",
    phases: ["edit"],
    input: hasPages ? AccountWithPages : Account,
    output: AccountWithPages,
    errors: [],
    run: (account) => ({ ...account, subject: account.subject ? firstLine(account.subject, Infinity) : undefined }),
    present: ({ pages: paths = [], ...account }) => ({
      output: "The checks will now run.",
      events: [
        ...(paths.length > 0 ? [{ type: "pages.named" as const, paths }] : []),
        { type: "edit.finished", ...account },
      ],
    }),
  });

export const finish = finishTool(false);
export const finishWithPages = finishTool(true);

const Words = z.object({ text: Sentence });

export const answer = defineTool({
  name: "answer",
  description: "Reply to a question that needs no change, in Markdown. Cite code as path:line, which becomes a link.",
  effect: "ends_turn",
  phases: ["plan", "edit"],
  input: Words,
  output: Words,
  errors: [],
  run: (input) => input,
  present: ({ text }) => ({ output: "Your answer is passed on.", events: [{ type: "answer.given", text }] }),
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
