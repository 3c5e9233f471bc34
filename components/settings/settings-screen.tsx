"use client";

import { useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { useRouter } from "next/navigation";
import { useEffect, type ReactNode } from "react";
import { OwnAgents } from "../agents/own-agents";
import { api, client, type Outputs } from "../data/api";
import { useCaller } from "../data/use-caller";
import { AddProject } from "../projects/add-project";
import { DeletionsCard } from "../storage/deletions-card";
import { StorageCard } from "../storage/storage-card";
import { PeopleCard } from "../team/people-card";
import { Form, Input, numberOrText } from "../ui/form";
import { Card, Page } from "../ui/layout";
import { Link } from "../ui/link";
import { Loaded, Notice } from "../ui/states";
import { Badge } from "../ui/status";
import { EvidenceSettings } from "./evidence-settings";
import { ForgeTokens } from "./forge-tokens";
import { ModelSettings } from "./model-settings";
import { NotificationSettings } from "./notification-settings";
import { PriceSettings } from "./price-settings";
import { refreshSettings, SaveRow } from "./save-row";
import { useEditing } from "./use-editing";

export function SettingsScreen(): ReactNode {
  const query = useQuery(api.settings.get.queryOptions());
  const { inTeam, is } = useCaller();
  // The sections arrive after the browser has looked for the one that the address names.
  useEffect(() => {
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }, [query.isSuccess]);
  return (
    <Page narrow title="Settings" lead={!is("admin") && "An admin manages the projects, the models and the people."}>
      <Projects />
      {inTeam && is("admin") && <PeopleCard />}
      <Loaded query={query}>
        {(settings) => (
          <>
            {is("admin") && <ModelSettings settings={settings} />}
            {is("admin") && <PriceSettings prices={settings.saved.prices} />}
            {is("admin") && <OwnAgents agents={settings.saved.agents} />}
            {is("admin") && <EvidenceSettings saved={settings.saved} />}
            {is("admin") && <ForgeTokens />}
            <NotificationSettings settings={settings} />
            {!inTeam && <Machine settings={settings} />}
          </>
        )}
      </Loaded>
      {is("admin") && <StorageCard />}
      {inTeam && <DeletionsCard />}
    </Page>
  );
}

function Projects(): ReactNode {
  const query = useQuery(api.projects.list.queryOptions());
  const router = useRouter();
  const { is } = useCaller();
  return (
    <Card flush id="projects" title="Projects" aside="Each has its own checks and policy">
      <Loaded query={query}>
        {(projects) =>
          projects.map(({ id, name, location, settings, archived }) => (
            <Link
              key={id}
              href={`/projects/${id}`}
              className="flex items-center gap-3 border-b px-4 py-2.5 hover:bg-page"
            >
              <span className="min-w-0 flex-1">
                <span className="flex items-center gap-2 font-medium">
                  {name}
                  {settings.example && <Badge>Scripted example</Badge>}
                  {archived && <Badge>Archived</Badge>}
                </span>
                <span className="block truncate font-mono text-xs text-muted">{location}</span>
              </span>
              <ChevronRight className="text-muted" />
            </Link>
          ))
        }
      </Loaded>
      {is("admin") && (
        <div className="p-4">
          <AddProject onAdded={(id) => router.push(`/projects/${id}`)} />
        </div>
      )}
    </Card>
  );
}

function Machine({ settings }: { settings: Outputs["settings"]["get"] }): ReactNode {
  const { saved } = settings;
  const { draft, save, submit } = useEditing({
    name: "machine",
    saved,
    shown: { parallelRuns: String(saved.parallelRuns), parallelChecks: String(saved.parallelChecks) },
    read: (field) => ({
      parallelRuns: numberOrText(field("parallelRuns")),
      parallelChecks: numberOrText(field("parallelChecks")),
    }),
    send: ({ wanted, edits }) => client.settings.save.mutate({ ...wanted, edits }).then(refreshSettings),
  });
  return (
    <Card title="This machine">
      {settings.sandboxProblem ? (
        <Notice tone="hold">
          There is no sandbox, so each project asks before any of its code runs. {settings.sandboxProblem}
        </Notice>
      ) : (
        <Notice tone="good">
          The sandbox works. Commands, compilers and tests run with no network and see only their workspace.
        </Notice>
      )}
      <Form draft={draft} onSubmit={submit}>
        <Input
          name="parallelRuns"
          label="Runs at a time"
          inputMode="numeric"
          hint="A run that waits for a person doesn't count."
          className="[&>input]:w-24"
        />
        <Input
          name="parallelChecks"
          label="Heavy checks at a time"
          inputMode="numeric"
          hint="Gates, checks of a base, and test runs. Each may use several cores."
          className="[&>input]:w-24"
        />
        <SaveRow command={save} />
      </Form>
    </Card>
  );
}
