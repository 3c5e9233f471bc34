import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { PackageManagerName, type Profile } from "@/server/core/model/profile";
import type { Project } from "@/server/store/projects";
import { SaveRow } from "../settings/save-row";
import { useEditing } from "../settings/use-editing";
import { Button } from "../ui/button";
import { Checkbox, Fold, Form, Input, Select, TextArea } from "../ui/form";
import { Notice } from "../ui/states";
import { Code } from "../ui/text";
import { commandField, nameField, readProfile, requireReadable, rowsOf, showProfile } from "./profile-texts";
import { saveProject } from "./save-project";

/** Shows what was detected, ready to be corrected. Only what differs is stored, so the rest follows the repository. */
export function ProfileForm({ project, detected }: { project: Project; detected: Profile }): ReactNode {
  const saved = project.settings.profile;
  // A row that is still empty is in no draft.
  const [added, setAdded] = useState<string[]>([]);
  const { draft, save, submit } = useEditing({
    name: `profile:${project.id}`,
    saved: project,
    shown: showProfile(saved, detected),
    read: (field, texts) => ({ settings: { profile: readProfile(field, texts, detected) } }),
    async send({ wanted, edits }): Promise<void> {
      requireReadable(draft.texts, saved, detected);
      await saveProject({ projectId: project.id, ...wanted, edits }, "check");
      setAdded([]);
    },
  });
  const rows = [...new Set([...rowsOf(draft.texts).filter((row) => !added.includes(row)), ...added])];

  const command = (name: "typecheck" | "test" | "format" | "preview", label: string, hint?: string): ReactNode => (
    <Input
      mono
      name={name}
      label={label}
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
    <Form draft={draft} onSubmit={submit}>
      <p className="text-muted">
        Detected from the tip of <Code>{project.target}</Code>. Correct what is wrong. Commands run in{" "}
        {detected.root === "." ? "the repository's root" : <Code>{detected.root}</Code>}.
      </p>
      {!(saved.typecheck ?? detected.typecheck ?? saved.test ?? detected.test) && (
        <Notice tone="hold">
          There is no type check and no test command. Give at least one: a change that nothing checks can’t pass.
        </Notice>
      )}
      <Select name="packageManager" label="Package manager">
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
      {command("preview", "Preview", "It starts the web application, on the port in $PORT. It checks nothing.")}
      <fieldset className="flex min-w-0 flex-col gap-2">
        <legend className="mb-1.5 font-medium">Further checks</legend>
        {rows.map((row, index) => (
          <div key={row} className="grid grid-cols-[7rem_minmax(0,1fr)] gap-2">
            <Input
              bare
              inRow
              name={nameField(row)}
              about={`${nameField(row)},checks.${draft.texts[nameField(row)]?.trim()}`}
              label={`Name of check ${index + 1}`}
              placeholder="build"
              readOnly={Object.hasOwn(detected.checks, row)}
            />
            <Input
              bare
              mono
              inRow
              name={commandField(row)}
              label={`Command of check ${index + 1}`}
              placeholder={detected.checks[row] ?? "npm run build"}
            />
          </div>
        ))}
        <Button
          small
          className="self-start"
          onClick={() => setAdded([...added, crypto.getRandomValues(new Uint32Array(1)).join()])}
        >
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
          hint="One a line: a package script, or the path of tests or of a package. If it doesn’t run here, the verdict says so in a plain line, and nobody has to acknowledge it. A named package outside these commands is not checked at all."
        />
      </Fold>
      <Fold
        keep
        title="Install and prepare"
        open={Boolean(saved.install ?? saved.prepare ?? saved.downloadHosts ?? saved.allowScripts)}
      >
        <div className="flex flex-col gap-4">
          <Input mono name="install" label="Install" placeholder="The package manager's own" />
          <TextArea
            mono
            name="prepare"
            label="Prepare"
            rows={2}
            hint="One command a line, run before the checks: generated code, or builds of sibling packages."
          />
          <TextArea
            mono
            name="allowScripts"
            label="Install scripts to run"
            rows={2}
            placeholder="re2"
            hint="One package a line, beside those that the repository allows. A package that a change adds is still asked about."
          />
          <TextArea
            mono
            name="downloadHosts"
            label="Download hosts"
            rows={2}
            placeholder="downloads.example.com"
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
            hint="One command a line, run before each test command and in its sandbox. Start a throw-away database here, and export its address."
          />
          <TextArea mono name="tearDown" label="Tear down" rows={2} hint="Run after each, however it went." />
          <TextArea
            mono
            name="copy"
            label="Ignored files to copy in"
            rows={2}
            placeholder=".env.test"
            hint="One path a line, from your checkout's root. They are never committed, and their values are hidden in output. Code that the agent writes can read them, so use no production secrets."
          />
        </div>
      </Fold>
      <Fold keep title="Network and variables" open={Boolean(saved.network ?? saved.variables)}>
        <div className="flex flex-col gap-4">
          <Checkbox
            name="network"
            label="Let the tests use the network"
            hint="The agent writes tests too, so its code can then send your source anywhere, and call servers on this machine."
          />
          <TextArea
            mono
            name="variables"
            label="Variables to pass to the tests"
            rows={2}
            placeholder="TEST_DATABASE_URL"
            hint="One name a line. Each gets the value that Holdpoint was started with, which is hidden in output."
          />
        </div>
      </Fold>
      <SaveRow command={save} onDiscard={() => setAdded([])} />
    </Form>
  );
}
