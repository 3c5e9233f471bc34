import { styleText } from "node:util";
import { count } from "../../run/text";
import { isWeakening, type Check, type Finding, type Verdict } from "../../run/verdict";
import { printable, printableBlock } from "./printable";

type Style = "green" | "red" | "yellow" | "cyan" | "dim" | "bold";
type Paint = (style: Style, text: string) => string;

const MOST_ITEMS = 30;
const MOST_MESSAGE_LINES = 12;

const OUTCOMES: Record<Check["outcome"], { mark: string; word: string; style: Style }> = {
  passed: { mark: "✓", word: "passed", style: "green" },
  failed: { mark: "✗", word: "failed", style: "red" },
  preexisting: { mark: "~", word: "red on the base too", style: "yellow" },
  not_run: { mark: "-", word: "not run", style: "dim" },
};

/** A verdict for a terminal, with the conclusion last, where the eye lands. It has no final newline. */
export function formatVerdict(verdict: Verdict, { color }: { color: boolean }): string {
  const paint: Paint = (style, text) => (color ? styleText(style, text, { validateStream: false }) : text);
  const section = (title: string, items: string[][]): string[] => {
    if (items.length === 0) return [];
    const rest = items.length > MOST_ITEMS ? [`… and ${items.length - MOST_ITEMS} more (--json lists them all)`] : [];
    return [paint("bold", title), ...[...items.slice(0, MOST_ITEMS).flat(), ...rest].map((line) => `  ${line}`)];
  };
  const place = (file: string | null, ...numbers: (number | null)[]): string =>
    file === null ? "" : `${paint("cyan", [printable(file), ...numbers.filter(Boolean)].join(":"))}  `;
  const finding = ({ kind, file, line, message }: Finding, mark: string): string[] => [
    `${mark} ${place(file, line)}${printable(message)} ${paint("dim", `(${kind})`)}`,
  ];
  const cross = paint("red", "✗");
  const { typeErrors, tests, findings } = verdict;

  return [
    section(
      "Checks",
      verdict.checks.map(({ name, outcome, message }) => {
        const { mark, word, style } = OUTCOMES[outcome];
        return withMessage(`${paint(style, mark)} ${printable(name)} ${paint(style, word)}  `, message);
      }),
    ),
    section(
      "New type errors",
      typeErrors.introduced.map(({ file, line, column, code, message, context }) => [
        ...withMessage(`${cross} ${place(file, line, column)}${printable(code)} `, message),
        ...(context.trim() ? printableBlock(context.trim()).map((text) => `  ${paint("dim", text)}`) : []),
      ]),
    ),
    section(
      "Failing tests",
      tests.failed.map(({ name, file, message }) =>
        withMessage(`${cross} ${place(file)}`, `${printable(name)}\n${message}`),
      ),
    ),
    section(
      "Proven: these fail on the base and pass now",
      tests.proven.map((name) => [`${paint("green", "✓")} ${printable(name)}`]),
    ),
    section(
      "Weakenings: the checks now prove less",
      findings.filter(isWeakening).map((item) => finding(item, paint("yellow", "!"))),
    ),
    section(
      "Worth a look",
      findings.filter((item) => !isWeakening(item)).map((item) => finding(item, "•")),
    ),
    [conclusion(verdict, paint), paint("dim", figures(verdict))],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

function withMessage(start: string, message: string): string[] {
  const [first = "", ...rest] = message.trim().split(/\r?\n/);
  const shown = rest.length > MOST_MESSAGE_LINES ? [...rest.slice(0, MOST_MESSAGE_LINES), "…"] : rest;
  return [`${start}${printable(first)}`.trimEnd(), ...shown.flatMap(printableBlock).map((line) => `  ${line}`)];
}

function conclusion({ passed, findings }: Verdict, paint: Paint): string {
  const weakenings = findings.filter(isWeakening).length;
  if (!passed) return paint("red", "✗ Not passed");
  return weakenings > 0
    ? paint("yellow", `! Passed, with ${count(weakenings, "weakening")}`)
    : paint("green", "✓ Passed");
}

function figures({ base, files, typeErrors, tests }: Verdict): string {
  const total = (key: "added" | "removed"): number => files.reduce((sum, file) => sum + file[key], 0);
  return [
    `${count(files.length, "file")} changed (+${total("added")} −${total("removed")}) since ${base.slice(0, 10)}`,
    typeErrors.fixed > 0 && `${count(typeErrors.fixed, "type error")} fixed`,
    typeErrors.preexisting > 0 && `${count(typeErrors.preexisting, "type error")} already on the base`,
    tests.preexisting > 0 && `${count(tests.preexisting, "test")} already failing on the base`,
    tests.flaky > 0 && count(tests.flaky, "flaky test"),
  ]
    .filter(Boolean)
    .join("; ");
}
