import { useMutation } from "@tanstack/react-query";
import { useId, type ReactNode } from "react";
import { Effort } from "@/server/core/model/conversation";
import { parseModelName, Provider, SUGGESTED_MODELS } from "@/server/core/model/model-name";
import { api, type Outputs } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useOfferedModels } from "../new-task/model-input";
import { RouteFields } from "../new-task/route-fields";
import { Button } from "../ui/button";
import { Checkbox, Fold, Form, Input, Select } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";
import { Code } from "../ui/text";
import { refreshSettings, SaveRow } from "./save-row";
import { SecretInput } from "./secret-input";
import { ServerFields } from "./server-fields";
import { useModelForm } from "./use-model-form";

type Settings = Outputs["settings"]["get"];

const PROVIDERS: Record<Provider, { name: string; example: string }> = {
  anthropic: { name: "Anthropic", example: SUGGESTED_MODELS.anthropic },
  openai: { name: "OpenAI", example: SUGGESTED_MODELS.openai },
  google: { name: "Google", example: SUGGESTED_MODELS.google },
  compatible: { name: "OpenAI-compatible server", example: "compatible:qwen3-coder:30b" },
};

const EFFORT_WORDS: Record<Effort, string> = {
  minimal: "Minimal",
  low: "Low",
  medium: "Medium",
  high: "High",
  xhigh: "Extra high",
  max: "Maximum",
};

export function ModelSettings({ settings }: { settings: Settings }): ReactNode {
  const { saved, environment } = settings;
  const { draft, provider, id, consent, save, submit, test } = useModelForm(settings);
  const chosen = parseModelName(saved.model ?? "");
  const offered = useOfferedModels(useCaller().is("admin")).map(parseModelName);
  const list = useId();
  const hasServerChanged = ["compatibleUrl", "compatibleContext", "compatibleTools"].some(draft.isChanged);

  return (
    <Card id="model" title="Model">
      <Form
        draft={draft}
        onChange={() => test.reset()}
        onSubmit={() => {
          test.reset();
          submit();
        }}
      >
        {environment.model && (
          <Notice tone="busy">
            <Code>HOLDPOINT_MODEL</Code> is set, so <Code>{environment.model}</Code> is used whatever is chosen here.
          </Notice>
        )}
        <div className="grid gap-4 sm:grid-cols-2">
          <Select
            label="Provider"
            value={provider}
            onChange={({ target }) =>
              draft.set("model", `${target.value}:${target.value === chosen?.provider ? chosen.id : ""}`)
            }
          >
            {Provider.options.map((value) => (
              <option key={value} value={value}>
                {PROVIDERS[value].name}
              </option>
            ))}
          </Select>
          <Input
            mono
            name="model"
            label="Model id"
            value={id}
            onChange={({ target }) => draft.set("model", `${provider}:${target.value}`)}
            hint={chosen && chosen.provider !== provider && !id.trim() && `Left empty, the model stays ${saved.model}.`}
            placeholder={`such as ${parseModelName(PROVIDERS[provider].example)?.id}`}
            autoComplete="off"
            list={list}
          />
          <datalist id={list}>
            {offered.map((model) => model?.provider === provider && <option key={model.id} value={model.id} />)}
          </datalist>
        </div>
        {(provider === "compatible" || hasServerChanged) && (
          <ServerFields settings={settings}>
            {consent && <Checkbox label={consent.words} checked={consent.isGiven} onChange={consent.give} />}
          </ServerFields>
        )}
        <KeyField key={`key ${provider}`} label="API key" provider={provider} settings={settings} />
        <Select
          name="effort"
          label="Reasoning effort"
          defaultValue={environment.effort ?? ""}
          disabled={environment.effort !== null}
          hint={
            environment.effort
              ? "From HOLDPOINT_EFFORT."
              : "More is slower and costs more. A model that lacks a level gets the nearest."
          }
        >
          <option value="">The model’s own</option>
          {Effort.options.map((level) => (
            <option key={level} value={level}>
              {EFFORT_WORDS[level]}
            </option>
          ))}
        </Select>
        <Fold keep title="Other models for parts of a run" open={Object.keys(saved.routes).length > 0}>
          <div className="flex flex-col gap-4">
            <p className="text-muted">
              Write each as <Code>provider:id</Code>, such as <Code>{SUGGESTED_MODELS.openai}</Code>.
            </p>
            <RouteFields placeholder="The same" summaryPlaceholder="None: the agent’s own" />
            {Provider.options
              .filter((other) => other !== provider)
              .map((other) => (
                <KeyField key={other} label={`Key for ${PROVIDERS[other].name}`} provider={other} settings={settings} />
              ))}
          </div>
        </Fold>
        <Refusal error={test.error} />
        {test.data && <Notice tone="good">Connected: {test.data.models.join(" and ")} answered.</Notice>}
        <SaveRow command={save} onDiscard={test.reset}>
          <Button busy={test.isPending} onClick={() => test.mutate()}>
            Test connection
          </Button>
        </SaveRow>
      </Form>
    </Card>
  );
}

function KeyField({ label, provider, settings }: { label: string; provider: Provider; settings: Settings }): ReactNode {
  const { saved, variable } = settings.keys.find((key) => key.provider === provider) ?? {};
  const stamp = settings.stamps[provider];
  const remove = useMutation(api.settings.saveKey.mutationOptions({ onSuccess: refreshSettings }));
  const place = useCaller().inTeam ? "the team’s database" : "a file that only you can read";
  const none = provider === "compatible" ? "None, unless the server needs one" : "";
  return (
    <div className="flex flex-wrap items-start gap-2">
      <SecretInput
        stamp={stamp}
        type="password"
        autoComplete="new-password"
        name={`keys.${provider}`}
        label={label}
        disabled={Boolean(variable)}
        placeholder={variable ? `From ${variable}` : saved ? "Saved. Type to replace it" : none}
        hint={label === "API key" && !variable && `Kept in ${place}, and never sent back to a browser.`}
        className="flex-1"
      />
      {saved && (
        <Button
          className="mt-6.5"
          aria-label={`Remove the key for ${PROVIDERS[provider].name}`}
          onClick={() => remove.mutate({ provider, key: null, edits: [{ path: ["keys", provider], was: stamp }] })}
          busy={remove.isPending}
        >
          Remove
        </Button>
      )}
      {remove.error && (
        <div className="basis-full">
          <Refusal error={remove.error} />
        </div>
      )}
    </div>
  );
}
