import { posix } from "node:path";
import parsePackageArgument from "npm-package-arg";
import { failedResult, type ToolResult } from "../../agents/builtin/tools/contract";
import { messageOf } from "../../core/base/errors";
import type { DependencySubject } from "../../core/model/checkpoint";
import type { CommandRuling } from "../../core/model/command-policy";
import type { ToolCall } from "../../core/model/conversation";
import { isDependencyFile } from "../../core/model/dependency-files";
import { needsInstall, type DependencyChanges, type PackageChange } from "../../core/model/packages";
import type { RunState } from "../../core/run/state";
import { declaredVersion, packageChanges, readManifest, sourceOf } from "../../repository/package-changes";
import { readPackages } from "../../repository/profile/packages";
import { lookUpPackages } from "../../workspace/package-facts";
import { projectTokens } from "../../workspace/registry-access";
import type { Session } from "../session";

/** What the manifests now ask for that no person has approved, however it got there. */
export async function unapprovedPackages(session: Session, run: RunState): Promise<DependencySubject | null> {
  if (![...run.change.files, ...run.packages.installedFiles].some(({ path }) => isDependencyFile(path))) return null;
  const { dependencies, tree } = await session.snapshot(run);
  const changes = await packageChanges(session.clone, dependencies, tree);
  return needsInstall(changes) ? question(session, run, null, changes) : null;
}

async function question(
  session: Session,
  run: RunState,
  callId: string | null,
  changes: DependencyChanges,
): Promise<DependencySubject> {
  const { base, profile } = await session.snapshot(run);
  // Read this from the base: nobody has approved the change's version yet.
  const npmrc = await session.clone.readFile(base, posix.join(profile.root, ".npmrc"));
  const tokens = await projectTokens(session.clone, base, profile.root);
  const facts = await lookUpPackages(session.app.pool.machine, changes.packages, { npmrc, tokens }, session.signal);
  return { kind: "dependency", callId, ...changes, facts };
}

/** Turns a command such as "npm install x" into the question for a person, or the answer if there is nothing to ask. */
export async function requestedPackages(
  session: Session,
  run: RunState,
  { callId }: Pick<ToolCall, "callId">,
  { action, specs, dev, folder: given, member }: Extract<CommandRuling, { kind: "dependency" }>,
): Promise<DependencySubject | ToolResult> {
  const { tree, profile } = await session.snapshot(run);
  const members = member === undefined ? [] : (await readPackages(session.clone, tree)).members;
  const chosen = members.find(({ name, folder }) =>
    [name, name?.split("/")[1], folder, `./${folder}`].includes(member),
  );
  if (member !== undefined && !chosen)
    return failedResult("refused", `The workspace has no package ${member}. Name one, as its package.json does.`);
  const folder = chosen?.folder ?? given;
  const path = posix.join(folder === "." ? profile.root : folder, "package.json");
  const bytes = (await session.clone.listFiles(tree)).has(path) ? await session.clone.readFile(tree, path) : null;
  const manifest = bytes && readManifest(bytes);
  if (!manifest) return failedResult("refused", `There is no readable ${path}. Ask from the folder of the package.`);

  const packages: PackageChange[] = [];
  for (const spec of specs) {
    let parsed: parsePackageArgument.Result;
    try {
      parsed = parsePackageArgument(spec);
    } catch (error) {
      return failedResult("refused", `${messageOf(error)}. Name the package as NAME or NAME@VERSION.`);
    }
    const { name, rawSpec } = parsed;
    if (!name) return failedResult("refused", `${spec} has no package name. Write it as NAME@${spec}.`);
    const declared = declaredVersion(manifest, name);
    const to = action === "remove" ? null : spec === name ? (declared?.spec ?? "latest") : rawSpec;
    if (to === (declared?.spec ?? null)) continue;
    packages.push({
      manifest: path,
      name,
      dev: declared?.dev ?? dev,
      from: declared?.spec ?? null,
      to,
      source: to && sourceOf(name, to),
    });
  }
  if (packages.length === 0)
    return { error: null, output: "Nothing to do: the installed packages are already as asked." };
  const asked = await question(session, run, callId, { packages, files: [] });
  // A person would approve this only to be asked again, once it has failed to load.
  const tooNew = asked.facts.find(({ name, needsNode }) => needsNode && specs.includes(name));
  if (!tooNew) return asked;
  const { name, version, needsNode } = tooNew;
  return failedResult(
    "refused",
    `The latest ${name}, ${version}, needs Node ${needsNode}, and the checks run on ${process.versions.node}. ` +
      `Ask for an older version, or for ${name}@${version} to have it regardless.`,
  );
}
