import { posix } from "node:path";
import { isDeepStrictEqual, stripVTControlCharacters } from "node:util";
import { applyEdits, modify } from "jsonc-parser";
import { failedResult } from "../../agents/builtin/tools/contract";
import { keepEnds } from "../../core/base/text";
import { deltaBetween } from "../../core/model/change";
import type { DependencySubject } from "../../core/model/checkpoint";
import { isDependencyFile, isManifest } from "../../core/model/dependency-files";
import { describeDependencyChanges } from "../../core/model/packages";
import type { Profile } from "../../core/model/profile";
import type { RunEvent } from "../../core/run/events";
import { builtinOf, isAcp, type RunState } from "../../core/run/state";
import type { FileContent } from "../../repository/clone";
import { INSTALL_FIELDS, readManifest } from "../../repository/package-changes";
import { commandsFor } from "../../workspace/package-managers";
import { describeScripts } from "../../workspace/scripts/results";
import { changeOfTree } from "../changes";
import type { Session } from "../session";
import { resultEvents } from "./tool-events";

const MOST_OUTPUT = 3000;
const WITHOUT = {
  declined: "A person declined the change to the dependencies.",
  failed: "The changed dependencies could not be installed.",
};

/** Acts on the answer to a dependency checkpoint. */
export async function settleDependencies(session: Session, run: RunState): Promise<void> {
  if (!run.packages.answered) return;
  const { subject, approved, note } = run.packages.answered;
  const listed = describeDependencyChanges(subject).join("; ");
  if (!approved) {
    const message = `A person declined this: ${listed}. Go on without it.${note ? ` They said: ${note}` : ""}`;
    return goOnWithout(session, run, subject, { outcome: "declined", output: "", message });
  }

  await session.record([{ type: "install.started" }]);
  const snapshot = await session.snapshot(run);
  const workspace = await session.borrow();
  // Loading removes ignored files, such as an .npmrc that nobody was shown.
  await workspace.load(snapshot, session.signal);
  const files = await session.clone.listFiles(snapshot.tree);
  let output = "";
  for (const { argv, cwd } of installCommands(subject, snapshot.profile, files)) {
    const result = await workspace.installation.download(argv, snapshot.profile, cwd, session.signal);
    output = keepEnds(stripVTControlCharacters(output + result.output), MOST_OUTPUT);
    if (result.exitCode === 0) continue;
    const message = `The install failed (${listed}). Ask for something else, or go on without it.\n${output}`;
    return goOnWithout(session, run, subject, { outcome: "failed", output, message });
  }

  // A review must merge the branch as its author left it, whatever the install did to the lockfile.
  const written = run.agent ? (await workspace.checkout.changedPaths()).filter(isDependencyFile) : [];
  const capture = run.agent && (await session.capture(run, workspace, written));
  const tree = capture?.tree ?? snapshot.tree;
  const { installation } = workspace;
  const ticked = run.packages.allowedScripts;
  const results = await installation.finishChange(tree, snapshot.profile, ticked, session.signal);
  const scripts = describeScripts(results);
  const causes = results.failures.map(({ name, cause }) => `${name}: ${cause}`);
  const ofScripts = scripts ? [`${scripts.found}.`, ...causes].join("\n") : undefined;
  // Otherwise the next load installs again: it applies the patches, and tries a reviewed branch's own lockfile.
  if (!(await installation.patchesAfterInstall(snapshot.base, snapshot.profile)) && run.agent)
    await installation.remember(tree, snapshot.profile, ticked);
  const call = subject.callId === null ? undefined : builtinOf(run)?.conversation?.pending[0];
  const versions = subject.facts.map(({ name, version }) => `${name} ${version}`).join(", ");
  const exceptions = ticked.length > 0 ? ` but for ${ticked.join(", ")}` : "";
  const failed = causes.length > 0 ? `\nAn install script failed. ${causes.join("\n")}` : "";
  const said = `Approved and installed, with install scripts off${exceptions}: ${listed}.${versions && ` That is ${versions}.`}${failed}`;
  await session.record(
    [
      ...(capture?.events ?? []),
      { type: "install.finished", outcome: "installed", output, scripts: ofScripts },
      ...(call ? resultEvents(call, { error: null, output: said }) : []),
      ...(isAcp(run) ? [{ type: "note.added", text: said } as const] : []),
    ],
    { blobs: capture?.blobs },
  );
}

/** Holdpoint's own commands for exactly what was approved, with the project's package manager. */
function installCommands(
  { callId, packages }: DependencySubject,
  profile: Profile,
  files: ReadonlyMap<string, unknown>,
): { argv: [string, ...string[]]; cwd: string }[] {
  const commands = commandsFor(profile.packageManager);
  if (callId === null) {
    // A package outside the workspace has a lockfile of its own, which the gate expects to be in line too.
    const { lockfile } = profile.packageManager;
    const folders = packages.map(({ manifest }) => posix.dirname(manifest));
    const apart = folders.filter((folder) => lockfile && files.has(posix.join(folder, lockfile)));
    return [...new Set([profile.root, ...apart])].map((cwd) => ({ argv: commands.update, cwd }));
  }
  const cwd = posix.dirname(packages[0]?.manifest ?? "");
  const removed = packages.filter(({ to }) => to === null).map(({ name }) => name);
  const added = (dev: boolean): string[] =>
    packages.filter((change) => change.to !== null && change.dev === dev).map(({ name, to }) => `${name}@${to}`);
  return [
    ...(removed.length > 0 ? [commands.remove(removed)] : []),
    ...[false, true].filter((dev) => added(dev).length > 0).map((dev) => commands.add(added(dev), dev)),
  ].map((argv) => ({ argv, cwd }));
}

async function goOnWithout(
  session: Session,
  run: RunState,
  subject: DependencySubject,
  { outcome, output, message }: { outcome: "declined" | "failed"; output: string; message: string },
): Promise<void> {
  const finished: RunEvent = { type: "install.finished", outcome, output };
  const call = subject.callId === null ? undefined : builtinOf(run)?.conversation?.pending[0];
  if (!run.agent) {
    await session.record([
      finished,
      {
        type: "run.blocked",
        reason: "environment",
        message: `The branch's dependencies could not be installed.\n${output}`,
      },
    ]);
  } else if (call) {
    // A refusal is also a note, which no compaction drops.
    const note: RunEvent[] = outcome === "declined" ? [{ type: "note.added", text: message }] : [];
    await session.record([
      finished,
      ...resultEvents(call, failedResult(outcome === "declined" ? "declined" : "install_failed", message)),
      ...note,
    ]);
  } else if (subject.callId !== null) {
    await session.record([finished, { type: "note.added", text: message }]);
  } else {
    const { files, blobs } = await changeOfTree(
      session.clone,
      run.change.base ?? "",
      await treeWithout(session, run, subject),
    );
    const note: RunEvent = { type: "note.added", text: `${message}\nYour edits to the dependencies were undone.` };
    const undone: RunEvent = { type: "files.changed", ...deltaBetween(run.change.files, files) };
    // The agent had finished, and its code may well need those packages.
    const back: RunEvent[] =
      run.phase === "verify" ? [{ type: "phase.entered", phase: "edit", reason: WITHOUT[outcome] }] : [];
    await session.record([undone, finished, note, ...back], { blobs });
  }
}

/** The present tree with the dependencies as last approved. A manifest keeps its other edits, such as a new script. */
async function treeWithout(session: Session, run: RunState, { packages, files }: DependencySubject): Promise<string> {
  const { clone } = session;
  const { tree, dependencies } = await session.snapshot(run);
  const paths = [...new Set([...packages.map(({ manifest }) => manifest), ...files])];
  const [approved, present, entries] = await Promise.all([
    clone.readFiles(dependencies, paths),
    clone.readFiles(tree, paths),
    clone.listFiles(dependencies),
  ]);
  const restored = paths.map((path): [string, FileContent | null] => {
    const bytes = isManifest(path) ? withInstallFieldsOf(approved.get(path), present.get(path)) : approved.get(path);
    return [path, bytes ? { mode: entries.get(path)?.mode === "100755" ? "100755" : "100644", bytes } : null];
  });
  return clone.writeTree(tree, new Map(restored));
}

function withInstallFieldsOf(approved: Buffer | undefined, present: Buffer | undefined): Buffer | undefined {
  const before = readManifest(approved);
  const now = readManifest(present);
  if (!present || !before || !now) return approved;
  const differing = INSTALL_FIELDS.filter((field) => !isDeepStrictEqual(before[field], now[field]));
  const indent = /^[ \t]+/m.exec(present.toString())?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent.startsWith(" "), tabSize: indent.length };
  const restored = Buffer.from(
    differing.reduce(
      (text, field) => applyEdits(text, modify(text, [field], before[field], { formattingOptions })),
      present.toString(),
    ),
  );
  return approved && isDeepStrictEqual(readManifest(restored), before) ? approved : restored;
}
