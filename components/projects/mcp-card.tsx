import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { withValue } from "@/server/core/base/edits";
import type { Fault } from "@/server/core/base/faults";
import { count, listSome } from "@/server/core/base/text";
import { toolLabel } from "@/server/core/model/mcp";
import type { Project } from "@/server/store/projects";
import { api, client, faultsOf, queryClient } from "../data/api";
import { useFormDraft } from "../data/use-form-draft";
import { SaveRow } from "../settings/save-row";
import { Button } from "../ui/button";
import { Form, TextArea } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";
import { AllowedList } from "./allowed-list";
import { useProjectChange } from "./save-project";

const EXAMPLE = `{
  "mcpServers": {
    "docs": { "command": "docs-server", "args": ["--stdio"] },
    "tickets": { "url": "https://tickets.example/mcp" }
  }
}`;

export function McpCard({ project }: { project: Project }): ReactNode {
  const projectId = project.id;
  const { mcpServers, mcpChecks, allowedTools } = project.settings;
  const hasServers = Object.keys(mcpServers).length > 0;
  const saved = { mcpServers, ...(Object.keys(mcpChecks).length > 0 && { mcpChecks }) };
  const draft = useFormDraft(`mcp:${projectId}`, { text: hasServers ? JSON.stringify(saved, null, 2) : "" });
  const { text = "" } = draft.texts;
  const [clashes, setClashes] = useState<Fault[]>([]);
  const save = useMutation({
    async mutationFn(sent: string) {
      const began = JSON.parse(draft.before.text || "{}") as Record<string, unknown>;
      // What a clash has shown may be replaced.
      const was = clashes.reduce((seen, { path, clash }) => withValue(seen, path, clash?.theirs), began);
      const after = await client.projects.saveMcp.mutate({ projectId, text: sent, was });
      queryClient.setQueryData(api.projects.get.queryKey({ projectId }), after);
      draft.clear();
      setClashes([]);
    },
    onError: (error) => setClashes([...clashes, ...faultsOf(error).filter(({ clash }) => clash)]),
  });
  const update = useProjectChange(project);
  const trial = useMutation(api.projects.tryMcp.mutationOptions());
  const forget = (): void => {
    trial.reset();
    setClashes([]);
  };
  return (
    <Card title="MCP servers">
      <Form draft={draft} onChange={() => trial.reset()} onSubmit={() => save.mutate(text)}>
        <TextArea
          mono
          // Any of its arguments, headers and addresses may hold a token.
          secret
          name="text"
          about="text,mcpServers,mcpChecks"
          label="Servers, as JSON"
          rows={8}
          readOnly={save.isPending}
          placeholder={EXAMPLE}
          hint="Their tools join the agent’s, and each call asks you first. They run as you, outside the sandbox. Write ${NAME} for a variable, and keep tokens there."
        />
        <Refusal error={trial.error} />
        <SaveRow command={save} onDiscard={forget}>
          {text.trim() && (
            <Button busy={trial.isPending} onClick={() => trial.mutate({ projectId, text })}>
              Try these servers
            </Button>
          )}
        </SaveRow>
      </Form>
      {trial.data?.problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {problem}
        </Notice>
      ))}
      {trial.data && trial.data.tools.length > 0 && (
        <p role="status" className="wrap-anywhere">
          The agent gets {count(trial.data.tools.length, "tool")}: {listSome(trial.data.tools.map(toolLabel), 30)}.
        </p>
      )}
      {(hasServers || allowedTools.length > 0) && (
        <AllowedList
          title="Tools that are always allowed"
          allowed={allowedTools}
          onChange={(allowed) => update.mutate({ settings: { allowedTools: allowed } })}
        />
      )}
      <Refusal error={update.error} />
    </Card>
  );
}
