import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { PackageManagerName, type Profile, type ProfileOverrides } from "@/server/core/model/profile";
import type { Project } from "@/server/store/projects";
import { api, client, queryClient } from "../data/api";
import { SaveRow } from "../settings/save-row";
import { Button } from "../ui/button";
import { Checkbox, Fold, Form, Input, linesOf, Select, TextArea, type Fields } from "../ui/form";
import { Notice } from "../ui/states";
import { Code } from "../ui/text";

/** Shows what was detected, ready to be corrected. Only what differs is stored, so the rest follows the repository. */
export function ProfileForm({ project, detected }: { project: Project; detected: Profile }): ReactNode {
  const saved = project.settings.profile;
  const [checks, setChecks] = useState(Object.entries({ ...detected.checks, ...saved.checks }));
  const update = useMutation(
    api.projects.update.mutationOptions({
      async onSuccess() {
        await client.projects.checkBase.mutate({ projectId: project.id });
        await queryClient.invalidateQueries(api.projects.pathFilter());
      },
    }),
  );

  function submit(field: Fields): void {
    const corrected = (name: string, found: string | null | undefined): string | undefined =>
      field(name) && field(name) !== found ? field(name) : undefined;
    const prepare = linesOf(field("prepare"));
    const elsewhere = linesOf(field("elsewhere"));
    const lines = (name: string): string[] | undefined => (field(name) ? linesOf(field(name)) : undefined);
    const profile: ProfileOverrides = {
      packageManager: PackageManagerName.optional().parse(corrected("packageManager", detected.packageManager.name)),
      install: corrected("install", detected.install),
      typecheck: corrected("typecheck", detected.typecheck),
      test: corrected("test", detected.test),
      format: corrected("format", detected.format),
      elsewhere: elsewhere.join("\n") === (detected.elsewhere ?? []).join("\n") ? undefined : elsewhere,
      setUp: lines("setUp"),
      tearDown: lines("tearDown"),
      copy: lines("copy"),
      network: field("network") ? true : undefined,
      variables: lines("variables"),
      downloadHosts: lines("downloadHosts"),
      allowScripts: lines("allowScripts"),
      acceptBase: saved.acceptBase,
      prepare: prepare.join("\n") === detected.prepare.join("\n") ? undefined : prepare,
      checks: Object.fromEntries(
        checks.flatMap((_, index) => {
          const name = field(`name ${index}`) || `check ${index + 1}`;
          const command = corrected(`check ${index}`, detected.checks[name]);
          return command ? [[name, command]] : [];
        }),
      ),
    };
    update.mutate({ projectId: project.id, settings: { profile } });
  }

  const command = (name: "typecheck" | "test" | "format", label: string, hint?: string): ReactNode => (
    <Input
      mono
      name={name}
      label={label}
      defaultValue={saved[name] ?? detected[name] ?? ""}
      placeholder={detected[name] ?? "None was found"}
      hint={
        saved[name] ? (
          <>Corrected by you. Empty it to go back to {detected[name] ? <Code>{detected[name]}</Code> : "none"}.</>
        ) : (
          hint
        )
      }
    />
  );

  return (
    <Form onSubmit={submit} onChange={() => update.reset()}>
      <p className="text-muted">
        Detected from the tip of <Code>{project.target}</Code>. Correct what is wrong. Commands run in{" "}
        {detected.root === "." ? "the repository's root" : <Code>{detected.root}</Code>}.
      </p>
      {!(saved.typecheck ?? detected.typecheck ?? saved.test ?? detected.test) && (
        <Notice tone="hold">
          There is no type check and no test command. Give at least one: a change that nothing checks can’t pass.
        </Notice>
      )}
      <Select
        name="packageManager"
        label="Package manager"
        defaultValue={saved.packageManager ?? detected.packageManager.name}
      >
        {PackageManagerName.options.map((name) => (
          <option key={name} value={name}>
            {name === detected.packageManager.name
              ? `${name} ${detected.packageManager.version ?? ""} (detected)`
              : name}
          </option>
        ))}
      </Select>
      {command("typecheck", "Type check")}
      {command("test", "Tests")}
      {command(
        "format",
        "Formatter",
        "It is given the changed files before the gate. The command “true” turns it off.",
      )}
      <fieldset className="flex min-w-0 flex-col gap-2">
        <legend className="mb-1.5 font-medium">Further checks</legend>
        {checks.map(([name, text], index) => (
          <div key={index} className="grid grid-cols-[7rem_minmax(0,1fr)] gap-2">
            <Input
              bare
              name={`name ${index}`}
              label={`Name of check ${index + 1}`}
              placeholder="build"
              defaultValue={name}
              readOnly={name in detected.checks}
            />
            <Input
              bare
              mono
              name={`check ${index}`}
              label={`Command of check ${index + 1}`}
              placeholder={detected.checks[name] ?? "npm run build"}
              defaultValue={text}
            />
          </div>
        ))}
        <Button small className="self-start" onClick={() => setChecks([...checks, ["", ""]])}>
          <Plus />
          Add a check
        </Button>
      </fieldset>
      <Fold keep title="Suites that run elsewhere" open={Boolean(saved.elsewhere ?? detected.elsewhere)}>
        <TextArea
          mono
          name="elsewhere"
          label="Run elsewhere"
          rows={2}
          placeholder="test:e2e"
          defaultValue={(saved.elsewhere ?? detected.elsewhere)?.join("\n")}
          hint="One a line: a package script, or the path of tests or of a package. If it doesn’t run here, the verdict says so in a plain line, and nobody has to acknowledge it. A named package outside these commands is not checked at all."
        />
      </Fold>
      <Fold
        keep
        title="Install and prepare"
        open={Boolean(saved.install ?? saved.prepare ?? saved.downloadHosts ?? saved.allowScripts)}
      >
        <div className="flex flex-col gap-4">
          <Input
            mono
            name="install"
            label="Install"
            defaultValue={saved.install ?? detected.install ?? ""}
            placeholder="The package manager's own"
          />
          <TextArea
            mono
            name="prepare"
            label="Prepare"
            rows={2}
            defaultValue={(saved.prepare ?? detected.prepare).join("\n")}
            hint="One command a line, run before the checks: generated code, or builds of sibling packages."
          />
          <TextArea
            mono
            name="allowScripts"
            label="Install scripts to run"
            rows={2}
            placeholder="re2"
            defaultValue={saved.allowScripts?.join("\n")}
            hint="One package a line, beside those that the repository allows. A package that a change adds is still asked about."
          />
          <TextArea
            mono
            name="downloadHosts"
            label="Download hosts"
            rows={2}
            placeholder="downloads.example.com"
            defaultValue={saved.downloadHosts?.join("\n")}
            hint="One host a line, beside this machine's list. Only packages’ install scripts can reach them, and those see no source and no token."
          />
        </div>
      </Fold>
      <Fold keep title="Database and ignored files" open={Boolean(saved.setUp ?? saved.tearDown ?? saved.copy)}>
        <div className="flex flex-col gap-4">
          <TextArea
            mono
            name="setUp"
            label="Set up"
            defaultValue={saved.setUp?.join("\n")}
            hint="One command a line, run before each test command and in its sandbox. Start a throw-away database here, and export its address."
          />
          <TextArea
            mono
            name="tearDown"
            label="Tear down"
            rows={2}
            defaultValue={saved.tearDown?.join("\n")}
            hint="Run after each, however it went."
          />
          <TextArea
            mono
            name="copy"
            label="Ignored files to copy in"
            rows={2}
            placeholder=".env.test"
            defaultValue={saved.copy?.join("\n")}
            hint="One path a line, from your checkout's root. They are never committed, and their values are hidden in output. Code that the agent writes can read them, so use no production secrets."
          />
        </div>
      </Fold>
      <Fold keep title="Network and variables" open={Boolean(saved.network ?? saved.variables)}>
        <div className="flex flex-col gap-4">
          <Checkbox
            name="network"
            label="Let the tests use the network"
            defaultChecked={saved.network}
            onChange={() => update.reset()}
            hint="The agent writes tests too, so its code can then send your source anywhere, and call servers on this machine."
          />
          <TextArea
            mono
            name="variables"
            label="Variables to pass to the tests"
            rows={2}
            placeholder="TEST_DATABASE_URL"
            defaultValue={saved.variables?.join("\n")}
            hint="One name a line. Each gets the value that Holdpoint was started with, which is hidden in output."
          />
        </div>
      </Fold>
      <SaveRow command={update} />
    </Form>
  );
}
