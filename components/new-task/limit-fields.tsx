import type { ReactNode } from "react";
import type { Limits } from "@/server/core/model/task";
import { Input, numberOrText, type Fields } from "../ui/form";
import { number } from "../ui/format";

const LABELS: Record<keyof Limits, string> = {
  maxAttempts: "Attempts",
  maxSteps: "Steps",
  maxCost: "Dollars",
  maxTokens: "Tokens",
  maxMinutes: "Minutes",
};
const NAMES = Object.keys(LABELS) as (keyof Limits)[];

export function describeLimits(limits: Limits): string {
  return NAMES.flatMap((name) => (limits[name] === null ? [] : `${LABELS[name]}: ${number(limits[name])}`)).join(" · ");
}

/** A field that is left empty keeps its value in `present`. */
export function LimitFields({
  present,
  initial,
  isQuestion,
}: {
  present: Limits;
  initial?: Partial<Limits>;
  isQuestion?: boolean;
}): ReactNode {
  return (
    <fieldset>
      <legend className="mb-1.5 font-medium">Limits, for the whole run</legend>
      <div className="grid grid-cols-3 gap-2 sm:grid-cols-5">
        {NAMES.filter((name) => !isQuestion || name !== "maxAttempts").map((name) => (
          <Input
            inRow
            key={name}
            name={name}
            label={LABELS[name]}
            inputMode="decimal"
            placeholder={String(present[name] ?? "No limit")}
            defaultValue={initial?.[name] ?? ""}
            className="[&>label]:text-xs [&>label]:font-normal [&>label]:text-muted"
          />
        ))}
      </div>
    </fieldset>
  );
}

export function readLimits(field: Fields): Partial<Limits> {
  return Object.fromEntries(NAMES.filter((name) => field(name)).map((name) => [name, numberOrText(field(name))]));
}
