import { useMutation } from "@tanstack/react-query";
import { Pencil, X } from "lucide-react";
import type { ReactNode } from "react";
import type { OwnAgent } from "@/server/config/stored-settings";
import type { Edit } from "@/server/core/base/edits";
import { api } from "../data/api";
import { useFormDraft } from "../data/use-form-draft";
import { refreshSettings } from "../settings/save-row";
import { Button } from "../ui/button";
import { Checkbox, Form, Input, type Fields } from "../ui/form";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";
import { Code } from "../ui/text";

export function OwnAgents({ agents }: { agents: Record<string, OwnAgent> }): ReactNode {
  const options = api.settings.save.mutationOptions({ onSuccess: refreshSettings });
  const save = useMutation(options);
  const removal = useMutation(options);
  const draft = useFormDraft("agent");
  const editOf = (name: string): Edit[] => [
    { path: ["agents", name], was: Object.hasOwn(agents, name) ? agents[name] : undefined },
  ];
  const add = (field: Fields): void => {
    const name = field("name").toLowerCase();
    const agent = {
      command: field("command"),
      package: field("package") || undefined,
      folder: field("folder") || undefined,
      asksFirst: field("asksFirst") !== "" || undefined,
    };
    save.mutate({ agents: { [name]: agent }, edits: editOf(name) }, { onSuccess: () => draft.clear(draft.texts) });
  };
  const fillIn = (name: string, { command, package: spec = "", folder = "", asksFirst }: OwnAgent): void => {
    const texts = { name, command, package: spec, folder, asksFirst: asksFirst ? "on" : "" };
    for (const [field, text] of Object.entries(texts)) draft.set(field, text);
  };
  const isKnown = Object.hasOwn(agents, draft.texts.name?.trim().toLowerCase() ?? "");

  return (
    <Card id="agents" title="More agents">
      <p className="text-muted">
        A task can name Claude, Codex, opencode or Gemini as they are. Add any other command that speaks the Agent
        Client Protocol here. It runs in the sandbox, and finds the model at <Code>$HOLDPOINT_GATEWAY_URL</Code>.
      </p>
      {Object.entries(agents).map(([name, agent]) => (
        <div key={name} className="flex items-start gap-2 rounded-md border px-3 py-2">
          <div className="min-w-0 flex-1 wrap-anywhere">
            <p className="font-medium">{name}</p>
            <p className="font-mono text-xs">{agent.command}</p>
            <p className="text-xs text-muted">
              {[agent.package, agent.folder, agent.asksFirst && "asks first"].filter(Boolean).join(" · ")}
            </p>
          </div>
          <Button small look="quiet" aria-label={`Edit the agent ${name}`} onClick={() => fillIn(name, agent)}>
            <Pencil />
          </Button>
          <Button
            small
            look="quiet"
            aria-label={`Remove the agent ${name}`}
            onClick={() => removal.mutate({ agents: {}, edits: editOf(name) })}
          >
            <X />
          </Button>
        </div>
      ))}
      <Refusal error={removal.error} />
      <Form draft={draft} onSubmit={add}>
        <div className="grid gap-4 sm:grid-cols-2">
          <Input mono name="name" about="agents" label="The agent’s name" placeholder="copilot" />
          <Input mono name="command" label="Its command" placeholder="copilot --acp" />
          <Input
            mono
            name="package"
            label="npm package (optional)"
            hint="It is installed for the first run."
            placeholder="NAME@1.2.3"
          />
          <Input
            mono
            name="folder"
            label="Folder (optional)"
            hint="Where it is installed already. It can read all of it."
          />
        </div>
        <Checkbox
          name="asksFirst"
          label="It asks before it runs a command"
          hint="Only then can it work in a project that has unusual commands reviewed."
        />
        <Refusal error={save.error} />
        <Button type="submit" className="self-start" busy={save.isPending}>
          {isKnown ? "Replace the agent" : "Add the agent"}
        </Button>
      </Form>
    </Card>
  );
}
