/**
 * Every kind of finding, in the order in which findings are listed. A weakening makes the checks prove less than they
 * did, so a person must acknowledge it.
 */
export const FINDING_KINDS = {
  unchecked: { label: "Not checked", weakens: true },
  flaky: { label: "Flaky test", weakens: true },
  suppression: { label: "Suppressed error", weakens: true },
  any: { label: "Type escape", weakens: true },
  test_skipped: { label: "Test skipped", weakens: true },
  test_removed: { label: "Test removed", weakens: true },
  test_changed: { label: "Test changed", weakens: true },
  config_weakened: { label: "Looser settings", weakens: true },
  secret: { label: "Secret", weakens: true },
  elided: { label: "Code left out", weakens: true },
  non_null: { label: "Non-null assertion", weakens: false },
  export_removed: { label: "Export removed", weakens: false },
  file_deleted: { label: "File deleted", weakens: false },
  dependency: { label: "Dependency", weakens: false },
  schema: { label: "Schema", weakens: false },
  sensitive_file: { label: "Sensitive file", weakens: false },
  unplanned_file: { label: "Not in the plan", weakens: false },
  plan_unfinished: { label: "Planned, not touched", weakens: false },
};

type OfKind = { kind: keyof typeof FINDING_KINDS };

export function isWeakening({ kind }: OfKind): boolean {
  return FINDING_KINDS[kind].weakens;
}

/** It tells of changed code that the checks could not vouch for. */
export function isUnchecked({ kind }: OfKind): boolean {
  return kind === "unchecked";
}

/** A weakening that the agent could do without. What could not be checked here is for a person to judge. */
export function isAvoidable(finding: OfKind): boolean {
  return isWeakening(finding) && !isUnchecked(finding);
}
