import type { Check, GateFailure } from "../core/model/verdict";
import type { RedStep } from "./checks/command";

/** What one check found. */
export interface Outcome {
  check: Check;
  /** What the commands printed. */
  output: string;
  /** Whether it vouches for anything. A check that found nothing to run, or is as broken as on the base, doesn't. */
  checked: boolean;
  /** Null unless the check failed. */
  fault: Fault | null;
  /** The steps that failed as they do on the base. */
  redSteps?: RedStep[];
}

export interface Fault {
  stage: GateFailure["stage"];
  /** One for each thing that is wrong, with no line numbers, so that two attempts can be compared. */
  identities: string[];
  /** The lines that the model is given after the check's message. */
  details: string[];
}

export function passed(name: string, message: string, output = ""): Outcome {
  return { check: { name, outcome: "passed", message }, output, checked: true, fault: null };
}

export function preexisting(name: string, message: string, output: string, checked: boolean): Outcome {
  return { check: { name, outcome: "preexisting", message }, output, checked, fault: null };
}

export function notRun(name: string, message: string, output = ""): Outcome {
  return { check: { name, outcome: "not_run", message }, output, checked: false, fault: null };
}

export function failed(name: string, message: string, fault: Fault, output = ""): Outcome {
  return { check: { name, outcome: "failed", message }, output, checked: true, fault };
}
