import { isWeakening } from "../../core/model/finding-kinds";
import type { Verdict } from "../../core/model/verdict";
import { printable } from "./printable";

interface Properties {
  title: string;
  file?: string | null;
  line?: number | null;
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
