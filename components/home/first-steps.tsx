import { useMutation, useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Check, Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useOpenRun } from "../new-task/use-open-run";
import { Button, LinkButton } from "../ui/button";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";

/** The way from an empty dashboard to a first task. */
export function FirstSteps(): ReactNode {
  const { data: settings } = useQuery(api.settings.get.queryOptions());
  const { data: projects } = useQuery(api.projects.list.queryOptions());
  const example = useMutation(api.runs.tryExample.mutationOptions({ onSuccess: useOpenRun() }));
  const { inTeam } = useCaller();
  const project = projects?.find((listed) => !listed.settings.example);
  const steps = [
    {
      title: "Add a repository",
      text: project ? `${project.name} is added.` : "Holdpoint finds its package manager, type check and tests.",
      done: project !== undefined,
      href: "/settings#projects",
    },
    {
      title: "Choose a model",
      text: settings?.active.model ?? "Anthropic, OpenAI, Google, or a server of your own.",
      done: Boolean(settings?.active.model),
      href: "/settings#model",
    },
    { title: "Start a task", text: "Give a goal, and say what counts as done.", done: false, href: "/new" },
  ];
  const next = steps.find(({ done }) => !done);
  return (
    <div className="grid gap-4 lg:grid-cols-[3fr_2fr]">
      <Card flush title="Your first task">
        <ol className="divide-y">
          {steps.map((step, index) => (
            <li key={step.title} className="flex items-center gap-3 p-4">
              <span
                className={clsx(
                  "grid size-7 shrink-0 place-items-center rounded-full font-medium",
                  step.done ? "bg-good-soft text-good" : "bg-raised",
                )}
              >
                {step.done ? <Check aria-label="Done" /> : index + 1}
              </span>
              <div className="min-w-0 flex-1">
                <p className="font-medium">{step.title}</p>
                <p className="text-muted">{step.text}</p>
              </div>
              {!step.done && (
                <LinkButton href={step.href} look={step === next ? "primary" : "plain"} aria-label={step.title}>
                  {step.title.split(" ")[0]}
                </LinkButton>
              )}
            </li>
          ))}
        </ol>
      </Card>
      {inTeam ? (
        <Card title="Bring your team">
          <p>Each person has an account and a role. The log and each merge commit say who approved.</p>
          <div>
            <LinkButton href="/settings#people">Invite people</LinkButton>
          </div>
        </Card>
      ) : (
        <Card title="No API key yet?">
          <p>
            Watch a whole run on a small example repository. The agent asks for a package, claims that all checks pass
            while a type error remains, is sent back to fix it, and asks you to merge.
          </p>
          <p className="text-muted">
            The model is a script. The workspace, compiler, tests, checkpoints and merge are the real ones.
          </p>
          <Refusal error={example.error} />
          <Button className="self-start" busy={example.isPending || example.isSuccess} onClick={() => example.mutate()}>
            <Play />
            Try the example
          </Button>
        </Card>
      )}
    </div>
  );
}
