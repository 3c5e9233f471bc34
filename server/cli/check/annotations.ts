import { describeSurvivor, stretchesOf } from "../../core/model/evidence";
import { isWeakening } from "../../core/model/finding-kinds";
import type { Verdict } from "../../core/model/verdict";
import { describeWithBlindSpots, type EvidenceReport } from "../../core/views/evidence";
import { printable } from "./printable";

interface Properties {
  title: string;
  file?: string | null;
  line?: number | null;
  endLine?: number;
  col?: number | null;
}

/** A verdict as GitHub Actions workflow commands, one a line. */
export function annotations({ checks, typeErrors, tests, findings }: Verdict): string[] {
  return [
    ...checks
      .filter(({ outcome }) => outcome === "failed")
      .map(({ name, message }) => annotation("error", { title: `Check failed: ${name}` }, message)),
    ...typeErrors.introduced.map(({ file, line, column, code, message }) =>
      annotation("error", { file, line, col: column, title: code }, message),
    ),
    ...tests.failed.map(({ name, file, message }) => annotation("error", { file, title: name }, message)),
    ...findings.map((finding) => {
      const { file, line, kind, message } = finding;
      return annotation(isWeakening(finding) ? "warning" : "notice", { file, line, title: kind }, message);
    }),
  ];
}

/** Gaps are warnings, since evidence fails nothing. The figures go first, as GitHub shows only ten of each level. */
export function evidenceAnnotations(report: EvidenceReport): string[] {
  const { evidence, standing } = report;
  const level = standing.state === "failed" ? "warning" : "notice";
  return [
    annotation(level, { title: "Evidence" }, describeWithBlindSpots(report).join("\n")),
    ...stretchesOf(evidence?.unrun ?? []).map(({ file, from, to }) =>
      annotation("warning", { file, line: from, endLine: to, title: "Not run" }, describeUnrun(from, to)),
    ),
    ...(evidence?.mutants.survived ?? []).map((survivor) => {
      const { file, line } = survivor;
      return annotation("warning", { file, line, title: "Fault not noticed" }, describeSurvivor(survivor));
    }),
  ];
}

const describeUnrun = (from: number, to: number): string =>
  `No passing test runs ${from === to ? "this line" : "these lines"}.`;

function annotation(level: "error" | "warning" | "notice", properties: Properties, message: string): string {
  const pairs = Object.entries(properties)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key}=${escape(String(value)).replace(/[:,]/g, encodeURIComponent)}`);
  return `::${level} ${pairs.join(",")}::${escape(message)}`;
}

function escape(text: string): string {
  return text
    .split(/\r?\n/)
    .map((line) => printable(line).replaceAll("%", "%25"))
    .join("%0A");
}
