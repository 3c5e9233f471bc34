import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { count, listSome } from "@/server/core/base/text";
import { toolLabel } from "@/server/core/model/mcp";
import type { Project } from "@/server/store/projects";
import { api, queryClient } from "../data/api";
import { SaveRow } from "../settings/save-row";
import { Button } from "../ui/button";
import { Form, TextArea } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";
import { AllowedList } from "./allowed-list";

const EXAMPLE = `{
  "mcpServers": {
    "docs": { "command": "docs-server", "args": ["--stdio"] },
    "tickets": { "url": "https://tickets.example/mcp" }
  }
}`;

export function McpCard({ project: { id: projectId, settings } }: { project: Project }): ReactNode {
  const { mcpServers, mcpChecks, allowedTools } = settings;
  const onSuccess = (): Promise<void> => queryClient.invalidateQueries(api.projects.get.pathFilter());
  const save = useMutation(api.projects.saveMcp.mutationOptions({ onSuccess }));
  const update = useMutation(api.projects.update.mutationOptions({ onSuccess }));
  const trial = useMutation(api.projects.tryMcp.mutationOptions());
  const hasServers = Object.keys(mcpServers).length > 0;
  const saved = { mcpServers, ...(Object.keys(mcpChecks).length > 0 && { mcpChecks }) };
  return (
    <Card title="MCP servers">
      <Form
        onChange={() => [save, trial].forEach(({ reset }) => reset())}
        onSubmit={(field) => save.mutate({ projectId, text: field("text") })}
      >
        <TextArea
          mono
          name="text"
          label="Servers, as JSON"
          rows={8}
          placeholder={EXAMPLE}
          defaultValue={hasServers ? JSON.stringify(saved, null, 2) : ""}
          hint="Their tools join the agent’s, and each call asks you first. They run as you, outside the sandbox. Write ${NAME} for a variable, and keep tokens there."
        />
        <SaveRow command={save}>
          {hasServers && (
            <Button busy={trial.isPending} onClick={() => trial.mutate({ projectId })}>
              Try the saved servers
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
          onChange={(allowed) => update.mutate({ projectId, settings: { allowedTools: allowed } })}
        />
      )}
      <Refusal error={trial.error ?? update.error} />
    </Card>
  );
}
