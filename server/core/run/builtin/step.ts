import { firstLine } from "../../base/text";
import { callTarget, type Route, type ToolCall } from "../../model/conversation";

export type BuiltinStep =
  | { kind: "retrieve" }
  | { kind: "brief"; route: Route }
  | { kind: "showRules"; folders: string[] }
  | { kind: "askModel"; delayMs: number }
  | { kind: "runTool"; call: ToolCall };

export function describeBuiltinStep(step: BuiltinStep): string {
  switch (step.kind) {
    case "retrieve":
    case "brief":
    case "showRules":
      return "Preparing the next step";
    case "askModel":
      return "Waiting for the model";
    case "runTool":
      return `Running ${step.call.name} ${firstLine(callTarget(step.call))}`.trim();
  }
}
