export interface Step {
  name: string;
  passed: boolean;
  durationMs: number;
}

export function formatStep(step: Step): string {
  const outcome = step.passed ? "passed" : "FAILED";
  return `${step.name} ${outcome} in ${step.durationMs}ms`;
}

export function formatReport(steps: Step[]): string {
  return steps.map(formatStep).join("\n");
}
