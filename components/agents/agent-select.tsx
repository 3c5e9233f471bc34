import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { BUILTIN_AGENT } from "@/server/core/model/agent-name";
import { parseModelName, PROVIDER_LABELS } from "@/server/core/model/model-name";
import { api, type Outputs } from "../data/api";
import { Select } from "../ui/form";
import { Notice } from "../ui/states";
import { Code } from "../ui/text";
import { agentWords } from "./agent-words";

type Agent = Outputs["settings"]["agents"][number];

/** With `model`, it says at once if the two can't work together. */
export function AgentSelect({
  value,
  model,
  onChange,
}: {
  value: string;
  model?: string | null;
  onChange: (name: string) => void;
}): ReactNode {
  const { data: agents = [], isSuccess } = useQuery(api.settings.agents.queryOptions());
  const chosen = agents.find(({ name }) => name === value);
  const isGone = !chosen && value !== BUILTIN_AGENT;
  const problem = chosen
    ? (chosen.problem ?? whyNotWith(chosen, model))
    : isGone && isSuccess && `Settings has no agent ${value} any more.`;
  return (
    <div className="flex flex-col gap-2">
      <Select
        label="Agent"
        value={value}
        hint={chosen && describeInstall(chosen)}
        onChange={({ target }) => onChange(target.value)}
      >
        <option value={BUILTIN_AGENT}>{agentWords(BUILTIN_AGENT)}</option>
        {[...agents, ...(isGone ? [{ name: value, label: value }] : [])].map(({ name, label }) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
      </Select>
      {problem && <Notice tone="hold">{problem}</Notice>}
      {chosen && (
        <p className="text-xs text-muted">
          It uses the API key that you gave Holdpoint, since providers forbid other products to carry a subscription’s
          login. To use a subscription, work in your own terminal and send the result here with{" "}
          <Code>holdpoint review</Code>.
        </p>
      )}
    </div>
  );
}

function whyNotWith({ label, providers }: Agent, model?: string | null): string | null {
  const provider = model && parseModelName(model)?.provider;
  if (!provider || providers.includes(provider)) return null;
  return `${label} works only with ${providers.map((own) => PROVIDER_LABELS[own]).join(" and ")}’s models, and the model is ${model}.`;
}

function describeInstall({ packages: [spec], megabytes, licence, installed }: Agent): string | undefined {
  if (!spec) return undefined;
  const size = megabytes ? ` (${megabytes} MB)` : "";
  const terms = licence ? ` Licence: ${licence}.` : "";
  if (installed) return `${spec} is installed.${terms}`;
  return `${installed === null ? "Each worker’s first" : "The first"} run installs ${spec}${size}.${terms}`;
}
