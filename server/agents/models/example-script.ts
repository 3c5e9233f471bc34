import type { ReplyPart } from "../../core/model/conversation";
import type { Done } from "../../core/model/task";
import type { BuiltinRun } from "../../core/run/state";
import type { ModelReply } from "./ask-model";

export const EXAMPLE_TASK: { goal: string; done: Done } = {
  goal: "Show long durations in minutes and seconds",
  done: { kind: "expect", text: 'A step that took 65,000 ms is reported as "1m 5s".' },
};

type Line = [text: string, tool: string, input: Record<string, unknown>];

const SOURCE = "src/report.ts";
const TEST = "test/report.test.ts";

const NEW_TEST = `test("shows a long step in minutes and seconds", () => {
  const report = formatReport([{ name: "build", passed: true, durationMs: 65_000 }]);

  assert.equal(report, "build passed in 1m 5s");
});

`;

const OWN_FORMATTER = `function formatDuration(ms: number): string {
  if (ms < 1000) return \`\${ms}ms\`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? \`\${seconds}s\` : \`\${Math.floor(seconds / 60)}m \${seconds % 60}s\`;
}`;

const edit = (text: string, path: string, from: string, to: string): Line => [
  text,
  "edit_file",
  { path, old_content: from, new_content: to },
];

function script(run: BuiltinRun): Line[] {
  if (run.phase === "plan") {
    const steps = ["Add the pretty-ms package", "Format each step's duration with it", "Prove it with a test"];
    return [
      ["I'll see how a step is formatted now.", "read_file", { path: SOURCE }],
      [
        "",
        "submit_plan",
        { summary: "Format durations with pretty-ms.", files: [SOURCE, TEST, "package.json"], steps },
      ],
    ];
  }
  const installed = run.packages.installedFiles.length > 0;
  if (run.work.attempts === 1) {
    const formatter = installed ? 'import formatDuration from "pretty-ms";' : OWN_FORMATTER;
    return [
      ["pretty-ms does exactly this, so I'll ask for it.", "run_command", { command: "npm install pretty-ms@9" }],
      edit(
        installed ? "" : "I'll write the formatter myself, then.",
        SOURCE,
        "export interface Step {",
        `${formatter}\n\nexport interface Step {`,
      ),
      edit("", SOURCE, "${step.durationMs}ms", "${formatDuration(step.duration)}"),
      edit("Now a test for the new behaviour.", TEST, 'test("lists each step', `${NEW_TEST}test("lists each step`),
      ["", "finish", { summary: "Done. All checks pass." }],
    ];
  }
  const summary = `Long steps now read as "1m 5s", formatted by ${installed ? "pretty-ms" : "a small helper"}. A new test covers it.`;
  if (run.work.attempts === 2) {
    return [
      edit("The compiler is right: the field is durationMs.", SOURCE, "step.duration)", "step.durationMs)"),
      ["", "run_type_check", {}],
      ["", "finish", { summary }],
    ];
  }
  return [["I am only a script, so I can't act on notes. A real model would.", "finish", { summary }]];
}

/** The example's next reply. Like a real model it only proposes: every tool and check that follows is the real one. */
export function exampleReply(run: BuiltinRun): ModelReply {
  const messages = run.agent.conversation?.messages ?? [];
  const turn = messages.slice(messages.findLastIndex((message) => message.role === "user" && message.turn));
  const given = turn.filter(({ role }) => role === "assistant").length;
  const [text, name, input] = script(run)[given] ?? [
    "",
    "ask_human",
    { question: "The script has run out. Cancel this run." },
  ];
  const call: ReplyPart = { type: "tool-call", callId: `call-${run.seq}`, name, input: JSON.stringify(input) };
  return {
    type: "model.replied",
    parts: text ? [{ type: "text", text }, call] : [call],
    truncated: false,
    usage: { inputTokens: 0, cachedInputTokens: 0, cacheWriteTokens: 0, outputTokens: 0 },
    cost: { usd: 0, rates: {} },
  };
}
