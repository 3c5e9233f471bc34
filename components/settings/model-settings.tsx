import { useMutation } from "@tanstack/react-query";
import { useId, useRef, useState, type ReactNode } from "react";
import { Effort } from "@/server/core/model/conversation";
import { parseModelName, Provider, SUGGESTED_MODELS } from "@/server/core/model/model-name";
import { api, client, type Outputs } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useOfferedModels } from "../new-task/model-input";
import { readRoutes, RouteFields } from "../new-task/route-fields";
import { Button } from "../ui/button";
import { fieldsOf, Fold, Form, Input, Select } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";
import { Code } from "../ui/text";
import { refreshSettings, SaveRow } from "./save-row";
import { readServer, ServerFields } from "./server-fields";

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
  const chosen = parseModelName(saved.model ?? environment.model ?? "");
  const [provider, setProvider] = useState<Provider>(chosen?.provider ?? "anthropic");
  const form = useRef<HTMLFormElement>(null);
  const offered = useOfferedModels(useCaller().is("admin")).map(parseModelName);
  const list = useId();

  const save = useMutation({
    async mutationFn(element: HTMLFormElement) {
      const field = fieldsOf(element);
      await client.settings.save.mutate({
        model: field("id") ? `${provider}:${field("id")}` : null,
        routes: readRoutes(field),
        ...(!environment.effort && { effort: Effort.safeParse(field("effort")).data ?? null }),
        ...(provider === "compatible" && readServer(field, settings)),
      });
      for (const owner of Provider.options) {
        const key = field(`key ${owner}`);
        if (key) await client.settings.saveKey.mutate({ provider: owner, key });
      }
      for (const input of element.querySelectorAll<HTMLInputElement>("[type=password]")) input.value = "";
      await refreshSettings();
    },
  });
  const test = useMutation(api.settings.testConnection.mutationOptions());
  const forget = (): void => [save, test].forEach(({ reset }) => reset());
  const saveAndTest = (): void => {
    test.reset();
    if (form.current) save.mutate(form.current, { onSuccess: () => test.mutate() });
  };

  return (
    <Card id="model" title="Model">
      <Form ref={form} onChange={forget} onSubmit={(_, element) => save.mutate(element)}>
        {environment.model && (
          <Notice tone="busy">
            <Code>HOLDPOINT_MODEL</Code> is set, so <Code>{environment.model}</Code> is used whatever is chosen here.
          </Notice>
        )}
        <div className="grid gap-4 sm:grid-cols-2">
          <Select
            label="Provider"
            value={provider}
            onChange={({ target }) => setProvider(Provider.parse(target.value))}
          >
            {Provider.options.map((value) => (
              <option key={value} value={value}>
                {PROVIDERS[value].name}
              </option>
            ))}
          </Select>
          <Input
            mono
            key={provider}
            name="id"
            label="Model id"
            defaultValue={chosen?.provider === provider ? chosen.id : ""}
            placeholder={`such as ${parseModelName(PROVIDERS[provider].example)?.id}`}
            autoComplete="off"
            list={list}
          />
          <datalist id={list}>
            {offered.map((model) => model?.provider === provider && <option key={model.id} value={model.id} />)}
          </datalist>
        </div>
        {provider === "compatible" && <ServerFields settings={settings} />}
        <KeyField key={`key ${provider}`} label="API key" provider={provider} settings={settings} />
        <Select
          name="effort"
          label="Reasoning effort"
          defaultValue={environment.effort ?? saved.effort ?? ""}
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
            <RouteFields initial={saved.routes} placeholder="The same" summaryPlaceholder="None: the agent’s own" />
            {Provider.options
              .filter((other) => other !== provider)
              .map((other) => (
                <KeyField key={other} label={`Key for ${PROVIDERS[other].name}`} provider={other} settings={settings} />
              ))}
          </div>
        </Fold>
        <Refusal error={test.error} />
        {test.data && <Notice tone="good">Connected: {test.data.models.join(" and ")} answered.</Notice>}
        <SaveRow command={save}>
          <Button busy={test.isPending} onClick={saveAndTest}>
            Test connection
          </Button>
        </SaveRow>
      </Form>
    </Card>
  );
}

function KeyField({ label, provider, settings }: { label: string; provider: Provider; settings: Settings }): ReactNode {
  const { saved, variable } = settings.keys.find((key) => key.provider === provider) ?? {};
  const remove = useMutation(api.settings.saveKey.mutationOptions({ onSuccess: refreshSettings }));
  const place = useCaller().inTeam ? "the team’s database" : "a file that only you can read";
  const none = provider === "compatible" ? "None, unless the server needs one" : "";
  return (
    <div className="flex items-start gap-2">
      <Input
        mono
        type="password"
        autoComplete="new-password"
        name={`key ${provider}`}
        label={label}
        disabled={Boolean(variable)}
        placeholder={variable ? `From ${variable}` : saved ? "Saved. Type to replace it" : none}
        hint={label === "API key" && `Kept in ${place}, and never sent back to a browser.`}
        className="flex-1"
      />
      {saved && (
        <Button
          className="mt-6.5"
          aria-label={`Remove the key for ${PROVIDERS[provider].name}`}
          onClick={() => remove.mutate({ provider, key: null })}
        >
          Remove
        </Button>
      )}
    </div>
  );
}
