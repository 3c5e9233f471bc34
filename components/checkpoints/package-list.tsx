import type { ReactNode } from "react";
import type { DependencySubject } from "@/server/core/model/checkpoint";
import type { PackageChange, PackageFacts } from "@/server/core/model/packages";
import type { RunView } from "@/server/core/views/view";
import { useWhyNotApprove } from "../data/use-caller";
import { FileCard } from "../review/file-card";
import { Checkbox } from "../ui/form";
import { Badge } from "../ui/status";
import { Code, Pre } from "../ui/text";

export function PackageList({ run, subject }: { run: RunView; subject: DependencySubject }): ReactNode {
  const { packages, facts, files } = subject;
  const mayApprove = useWhyNotApprove(run) === null;
  return (
    <>
      {packages.length > 0 && (
        <ul className="divide-y rounded-md border">
          {packages.map((change, index) => (
            <PackageRow
              key={index}
              change={change}
              sandboxed={run.sandboxed}
              mayApprove={mayApprove}
              facts={facts.find(({ name }) => name === change.name)}
            />
          ))}
        </ul>
      )}
      {files.length > 0 && <p>These files, which decide what an install fetches and from where, have changed too:</p>}
      {files.map((path) => {
        const file = run.files.find((other) => other.path === path);
        return file ? <FileCard key={path} runId={run.id} file={file} /> : <Code key={path}>{path}</Code>;
      })}
      <p className="text-muted">
        Nothing has been installed yet. Install scripts stay off, those of indirect packages too, unless you tick one.
      </p>
    </>
  );
}

function PackageRow({
  change,
  facts,
  sandboxed,
  mayApprove,
}: {
  change: PackageChange;
  facts: PackageFacts | undefined;
  sandboxed: boolean;
  mayApprove: boolean;
}): ReactNode {
  const { name, from, to, dev, source, manifest } = change;
  const scripts = Object.entries(facts?.installScripts ?? {});
  return (
    <li className="flex flex-col gap-2 p-3">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <Badge tone={to === null ? "bad" : from === null ? "good" : "busy"}>
          {to === null ? "Remove" : from === null ? "Add" : "Change"}
        </Badge>
        <span>
          <Code>
            <strong className="font-semibold">{name}</strong> {[from, to].filter((spec) => spec !== null).join(" → ")}
          </Code>{" "}
          {facts && facts.version !== to && <span className="text-muted">(now {facts.version})</span>}
        </span>
        {dev && <Badge>dev</Badge>}
        {source && <Badge tone="hold">Not from the registry: {source}</Badge>}
        {manifest !== "package.json" && (
          <span className="text-muted">
            in <Code>{manifest}</Code>
          </span>
        )}
        {to !== null && (
          <span className="sm:ml-auto">
            <Badge tone={facts && scripts.length === 0 ? "neutral" : "hold"}>
              {!facts ? "Install scripts unknown" : scripts.length > 0 ? "Has install scripts" : "No install scripts"}
            </Badge>
          </span>
        )}
      </div>
      {to !== null && !facts && !source && (
        <p className="text-hold">The registry gave no answer about it. Check that the name is right.</p>
      )}
      {facts?.needsNode && <p className="text-hold">It needs Node {facts.needsNode}, which the checks don’t run on.</p>}
      {facts?.deprecated && <p className="text-hold">Deprecated: {facts.deprecated}</p>}
      {scripts.length > 0 && (
        <>
          <Pre label={`Install scripts of ${name}`}>{scripts.map((script) => script.join(": ")).join("\n")}</Pre>
          <Checkbox
            name={`scripts ${name}`}
            disabled={!mayApprove}
            label={`Run the install scripts of ${name}`}
            hint={
              sandboxed
                ? "They run in the sandbox, see no source, and reach only the download hosts."
                : "There is no sandbox: they would run as you."
            }
          />
        </>
      )}
    </li>
  );
}
