import { count, firstLine } from "../../core/base/text";
import { describeSurvivor, stretchesOf } from "../../core/model/evidence";
import { isAvoidable, isUnchecked, isWeakening } from "../../core/model/finding-kinds";
import type { Check, FileStat, Finding, Verdict } from "../../core/model/verdict";
import { describeEvidence, listStretches, type EvidenceReport } from "../../core/views/evidence";
import { painter, type Paint, type Style } from "../paint";
import { printable, printableBlock } from "./printable";

const MOST_ITEMS = 30;
const MOST_MESSAGE_LINES = 12;
const LONGEST_SOURCE_LINE = 160;

const OUTCOMES: Record<Check["outcome"], { mark: string; word: string; style: Style }> = {
  passed: { mark: "✓", word: "passed", style: "green" },
  failed: { mark: "✗", word: "failed", style: "red" },
  preexisting: { mark: "~", word: "red on the base too", style: "yellow" },
  not_run: { mark: "-", word: "not run", style: "dim" },
};

/** A verdict for a terminal, with the conclusion last, where the eye lands. It has no final newline. */
export function formatVerdict(
  verdict: Verdict,
  { color, report }: { color: boolean; report?: EvidenceReport },
): string {
  const paint = painter(color);
  const section = (title: string, items: string[][]): string[] => {
    if (items.length === 0) return [];
    const rest = items.length > MOST_ITEMS ? [`… and ${items.length - MOST_ITEMS} more (--json lists them all)`] : [];
    return [paint("bold", title), ...[...items.slice(0, MOST_ITEMS).flat(), ...rest].map((line) => `  ${line}`)];
  };
  const place = (file: string | null, ...numbers: (number | null)[]): string =>
    file === null ? "" : `${paint("cyan", [printable(file), ...numbers.filter(Boolean)].join(":"))}  `;
  const weakening = ({ kind, file, line, message }: Finding): string[] => [
    `${paint("yellow", "!")} ${place(file, line)}${paint("dim", kind)}`,
    ...block(message),
  ];
  const cross = paint("red", "✗");
  const { checks, typeErrors, tests, findings } = verdict;
  const nameWidth = Math.max(...checks.map(({ name }) => printable(name).length));
  const wordWidth = Math.max(...checks.map(({ outcome }) => OUTCOMES[outcome].word.length));

  return [
    section(
      "Files",
      verdict.files.map((file) => [formatFile(file, paint)]),
    ),
    section(
      "Checks",
      checks.map(({ name, outcome, message }) => {
        const { mark, word, style } = OUTCOMES[outcome];
        const columns = [printable(name).padEnd(nameWidth), paint(style, word.padEnd(wordWidth))];
        return withMessage(`${paint(style, mark)} ${columns.join("  ")}  `, message);
      }),
    ),
    section(
      "New type errors",
      typeErrors.introduced.map(({ file, line, column, code, message, context }) => [
        `${cross} ${place(file, line, column)}${paint("dim", printable(code))}`,
        ...block(message),
        ...(context.trim() ? [`  ${paint("dim", `> ${printable(firstLine(context, LONGEST_SOURCE_LINE))}`)}`] : []),
      ]),
    ),
    section(
      "Failing tests",
      tests.failed.map(({ name, file, message }) => [`${cross} ${place(file)}${printable(name)}`, ...block(message)]),
    ),
    section(
      "Proven: these fail on the base and pass now",
      tests.proven.map((name) => [`${paint("green", "✓")} ${printable(name)}`]),
    ),
    section("Not checked", findings.filter(isUnchecked).map(weakening)),
    section("Weakenings: the checks now prove less", findings.filter(isAvoidable).map(weakening)),
    section(
      "Worth a look",
      findings
        .filter((item) => !isWeakening(item))
        .map(({ file, line, message }) => [`• ${place(file, line)}${printable(message)}`]),
    ),
    section("Evidence", report ? evidenceItems(report, paint) : []),
    [conclusion(verdict, paint), paint("dim", figures(verdict))],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

function evidenceItems(report: EvidenceReport, paint: Paint): string[][] {
  const { evidence, blindSpots } = report;
  const item = (mark: string, file: string, lines: string, text: string): string[] =>
    withMessage(`${paint("yellow", mark)} ${paint("cyan", `${printable(file)}:${lines}`)}  `, text);
  const unrun = stretchesOf(evidence?.unrun ?? []);
  const unrunIn = (path: string): string => listStretches(unrun.filter(({ file }) => file === path));
  return [
    ...describeEvidence(report).map((sentence) => withMessage("• ", sentence)),
    ...(blindSpots?.unmeasured ?? []).map(({ file, stretches, why }) =>
      item("?", file, listStretches(stretches), `Not measured. ${why}`),
    ),
    ...[...new Set(unrun.map(({ file }) => file))].map((file) =>
      item("!", file, unrunIn(file), "Not run by any test."),
    ),
    ...(evidence?.mutants.survived ?? []).map((each) => item("!", each.file, `${each.line}`, describeSurvivor(each))),
  ];
}

/** The bullet keeps a name that starts with "::" from being a command to GitHub's runner. */
export function formatFile({ path, added, removed }: FileStat, paint: Paint): string {
  return `• ${printable(path)} ${paint("green", `+${added}`)} ${paint("red", `−${removed}`)}`;
}

function withMessage(start: string, message: string): string[] {
  const [first = "", ...rest] = message.trim().split("\n");
  return [`${start}${printable(first)}`.trimEnd(), ...block(rest.join("\n"))];
}

function block(text: string): string[] {
  const lines = text.trim() ? printableBlock(text.trimEnd()) : [];
  const shown = lines.length > MOST_MESSAGE_LINES ? [...lines.slice(0, MOST_MESSAGE_LINES), "│ …"] : lines;
  return shown.map((line) => `  ${line}`);
}

function conclusion({ passed, findings }: Verdict, paint: Paint): string {
  const weakenings = findings.filter(isWeakening).length;
  if (!passed) return paint("red", "✗ Not passed");
  return weakenings > 0
    ? paint("yellow", `! Passed, with ${count(weakenings, "weakening")}`)
    : paint("green", "✓ Passed");
}

function figures({ base, files, typeErrors, tests, node }: Verdict): string {
  const total = (key: "added" | "removed"): number => files.reduce((sum, file) => sum + file[key], 0);
  return [
    `${count(files.length, "file")} changed (+${total("added")} −${total("removed")}) since ${base.slice(0, 10)}`,
    typeErrors.fixed > 0 && `${count(typeErrors.fixed, "type error")} fixed`,
    typeErrors.preexisting > 0 && `${count(typeErrors.preexisting, "type error")} already on the base`,
    tests.preexisting > 0 && `${count(tests.preexisting, "test")} already failing on the base`,
    tests.flaky > 0 && count(tests.flaky, "flaky test"),
    node && `on Node ${node}`,
  ]
    .filter(Boolean)
    .join("; ");
}
