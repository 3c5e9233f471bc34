import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { FoundForge } from "@/server/commands/connect-forge";
import { FORGE_NAMES, ForgeKind } from "@/server/core/model/forge";
import { describeTrial, isFlawless } from "@/server/core/views/forge-trial";
import type { Project } from "@/server/store/projects";
import { api, client, queryClient } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useTokenRemoval } from "../settings/forge-tokens";
import { SaveRow } from "../settings/save-row";
import { SecretInput } from "../settings/secret-input";
import { useEditing, type Change } from "../settings/use-editing";
import { Button } from "../ui/button";
import { Checkbox, Fold, Form, Input, Select } from "../ui/form";
import { Card, Facts } from "../ui/layout";
import { Loaded, Notice, Refusal } from "../ui/states";
import { Code } from "../ui/text";

const TOKEN_FROM: Record<NonNullable<FoundForge["tokenFrom"]>, ReactNode> = {
  HOLDPOINT_FORGE_TOKEN: (
    <>
      From <Code>HOLDPOINT_FORGE_TOKEN</Code>, which wins over a saved one
    </>
  ),
  Settings: "Saved in Settings",
  gh: "From the login of gh",
  glab: "From the login of glab",
};

const NEEDS: Record<ForgeKind, string> = {
  github:
    "It needs the scope repo or, if it is fine-grained, to write Pull requests and Commit statuses and read Issues and Actions.",
  gitlab: "It needs the scope api, and the role Developer.",
  gitea: "It needs the scopes read:user, write:issue and write:repository.",
};

type Request = Parameters<typeof client.forge.save.mutate>[0];
type Typed = Pick<Request, "settings"> & { token: string };

export function ForgeCard({ project }: { project: Project }): ReactNode {
  const query = useQuery(api.forge.get.queryOptions({ projectId: project.id }));
  return (
    <Card id="forge" title="Forge" aside="For issues and pull requests">
      <Loaded query={query}>
        {(found) => (
          <>
            <Standing {...found} />
            <ForgeForm project={project} found={found} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Standing({ repository, tokenFrom, problem }: FoundForge): ReactNode {
  if (!repository) return <Notice tone="neutral">{problem}</Notice>;
  const { kind, url, path } = repository;
  const place = (
    <>
      <a href={`${url}/${path}`} target="_blank" rel="noreferrer" className="link wrap-anywhere">
        {path}
      </a>{" "}
      on {FORGE_NAMES[kind]} at <Code>{new URL(url).host}</Code>
    </>
  );
  return (
    <Facts
      rows={[
        ["Repository", place],
        ["Token", tokenFrom ? TOKEN_FROM[tokenFrom] : "None yet"],
      ]}
    />
  );
}

function ForgeForm({ project, found: { repository, stamp } }: { project: Project; found: FoundForge }): ReactNode {
  const { id: projectId, settings } = project;
  const { forge = "", fork = "", label = "", draft: isDraft, handOver } = settings.pullRequests ?? {};
  const [, savedKind = "", address = ""] = /^(\w+):(.*)$/.exec(forge) ?? [];
  const { is } = useCaller();
  const requestOf = ({ wanted, edits }: Change<Typed>): Request => {
    const ofToken = edits.find(({ path }) => path[0] === "token");
    const was = typeof ofToken?.was === "string" ? ofToken.was : null;
    return {
      projectId,
      settings: wanted.settings,
      token: ofToken && { text: wanted.token, shown: repository, was },
      edits: edits.filter((edit) => edit !== ofToken),
    };
  };
  const test = useMutation(api.forge.test.mutationOptions());
  const remove = useTokenRemoval();
  const { draft, change, save, submit } = useEditing<Typed>({
    name: `forge:${projectId}`,
    saved: { settings, token: stamp },
    shown: {
      ...{ kind: savedKind, address, fork, label, token: stamp ?? "" },
      ...{ draft: isDraft ? "on" : "", handOver: handOver ? "on" : "" },
    },
    read: (field) => ({
      token: field("token"),
      settings: {
        pullRequests: {
          forge: field("kind") && `${field("kind")}:${field("address")}`,
          fork: field("fork"),
          label: field("label"),
          draft: field("draft") !== "",
          handOver: field("handOver") !== "",
        },
      },
    }),
    async send(sent) {
      queryClient.setQueryData(
        api.projects.get.queryKey({ projectId }),
        await client.forge.save.mutate(requestOf(sent)),
      );
      void queryClient.invalidateQueries(api.projects.list.pathFilter());
      await queryClient.invalidateQueries(api.forge.pathFilter());
    },
  });
  const named = ForgeKind.safeParse(draft.texts.kind).data;
  const kind = named ?? repository?.kind;
  const forget = (): void => [test, remove].forEach(({ reset }) => reset());

  const naming = (
    <div className="grid gap-4 sm:grid-cols-2">
      <Select name="kind" about="forge" label="Kind of forge">
        <option value="">As the remote tells</option>
        {ForgeKind.options.map((option) => (
          <option key={option} value={option}>
            {option === "gitea" ? "Gitea or Forgejo" : FORGE_NAMES[option]}
          </option>
        ))}
      </Select>
      {named && <Input mono name="address" label="Its address" placeholder="https://git.example.com" />}
    </div>
  );
  return (
    <Form draft={draft} onChange={forget} onSubmit={submit}>
      {repository && !forge ? <Fold title="It is on another forge">{naming}</Fold> : naming}
      {kind && (
        <>
          {is("admin") && (
            <SecretInput
              name="token"
              type="password"
              stamp={stamp}
              label="Access token"
              autoComplete="off"
              placeholder={stamp && !draft.isChanged("address") ? "Saved. Type to replace it" : undefined}
              hint={`${NEEDS[kind]} All projects on this forge share it. git pushes with its own credentials.`}
            />
          )}
          <Input
            name="label"
            label="Label of the issues that wait on Home"
            placeholder="None"
            hint="They are listed there until a person starts them."
          />
          <Input
            mono
            name="fork"
            label="Fork to push to"
            hint="A git URL, or a remote of the project’s folder. Left empty, branches go where git push would send them."
          />
          <Checkbox name="draft" label="Open pull requests as drafts" hint="A task can choose otherwise." />
          <Checkbox
            name="handOver"
            label="Hand what comes back to the agent unasked"
            hint="Failed checks, conflicts, and comments by people with write access. Its answer still waits for approval."
          />
        </>
      )}
      <Refusal error={remove.error ?? test.error} />
      {test.data && (
        <Notice tone={isFlawless(test.data) ? "good" : "hold"}>{describeTrial(test.data).join("\n")}</Notice>
      )}
      {(kind ?? draft.hasChanges) && (
        <SaveRow command={save} onDiscard={forget}>
          {kind && (
            <Button busy={test.isPending} onClick={() => test.mutate(requestOf(change))}>
              Test
            </Button>
          )}
          {repository && stamp && (
            <Button
              busy={remove.isPending}
              onClick={() => {
                [test, save].forEach(({ reset }) => reset());
                remove.mutate({ site: repository, was: stamp });
              }}
            >
              Remove the token
            </Button>
          )}
        </SaveRow>
      )}
    </Form>
  );
}
