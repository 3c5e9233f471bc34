import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { StopReason } from "@/server/core/views/row";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import { Select } from "../ui/form";

export const REASON_WORDS: Record<StopReason, string> = {
  stuck: "Stuck on the same failures",
  attempts: "Out of attempts",
  loop: "Going round in a loop",
  format: "Unusable replies",
  question: "Asked a question",
  gate: "The gate failed",
  agent: "The agent broke down",
  budget: "Over budget",
  crash: "Holdpoint crashed",
  provider: "The provider failed",
  environment: "Could not be set up",
  merge: "The merge was blocked",
  conflict: "Conflict with the target",
  pull_request: "Its pull request needs a person",
  rejected: "Rejected",
  revised: "Changes requested",
  cancelled: "Cancelled",
};

/** A choice that is kept in the page's address under `name`. */
export function AddressSelect({
  name,
  label,
  all,
  choices,
}: {
  name: string;
  label: string;
  all: string;
  choices: readonly (readonly [string, string])[];
}): ReactNode {
  const [params, setParams] = useAddress();
  const value = params[name] ?? "";
  const unlisted = value && !choices.some(([choice]) => choice === value);
  return (
    <Select
      bare
      label={label}
      value={value}
      onChange={({ target }) => setParams({ [name]: target.value, before: null })}
    >
      <option value="">{all}</option>
      {[...choices, ...(unlisted ? [[value, value]] : [])].map(([choice, text]) => (
        <option key={choice} value={choice}>
          {text}
        </option>
      ))}
    </Select>
  );
}

export function ProjectAndModel(): ReactNode {
  const { data: projects = [] } = useQuery(api.projects.list.queryOptions());
  const { data: { models = [] } = {} } = useQuery(api.history.choices.queryOptions());
  return (
    <>
      <AddressSelect
        name="project"
        label="Project"
        all="All projects"
        choices={projects.map(({ id, name }) => [id, name])}
      />
      <AddressSelect name="model" label="Model" all="All models" choices={models.map((model) => [model, model])} />
    </>
  );
}
