import type { ReactNode } from "react";
import { LandAs } from "@/server/core/model/delivery";
import { Checkbox, Select } from "../ui/form";

const WAYS: Record<LandAs, [name: string, hint: string]> = {
  merge: [
    "Is merged into the target",
    "One commit on the target branch. A project’s folder has its checkout updated, and a URL is pushed to.",
  ],
  branch: [
    "Goes on a new branch",
    "One commit on a holdpoint/ branch of the project’s folder or URL, for you to merge.",
  ],
  push: ["Is pushed as a branch", "One commit on a holdpoint/ branch, pushed with your git credentials."],
  pr: ["Becomes a pull request", "Holdpoint opens it on the project’s forge, and follows it until it is merged."],
};

export function DraftTick(props: { checked: boolean; onChange: (isDraft: boolean) => void }): ReactNode {
  return <Checkbox label="Open it as a draft" {...props} />;
}

export function LandSelect({ value, onChange }: { value: LandAs; onChange: (land: LandAs) => void }): ReactNode {
  return (
    <Select
      label="An approved change"
      hint={WAYS[value][1]}
      value={value}
      onChange={({ target }) => onChange(LandAs.parse(target.value))}
    >
      {LandAs.options.map((way) => (
        <option key={way} value={way}>
          {WAYS[way][0]}
        </option>
      ))}
    </Select>
  );
}
