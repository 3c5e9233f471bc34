import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { UserFacingError } from "../core/base/errors";
import { imagesOf } from "../core/model/attachment";
import type { RunState } from "../core/run/state";
import { pathsIn } from "../core/views/citations";
import type { Clone } from "../repository/clone";
import type { App } from "../runner/app";
import { getProject } from "../store/projects";
import type { Uploads } from "./attachments";

// The files as a run sees them: its base, with its own files on top. None of this needs a workspace.

const MOST_BYTES = 1_000_000;

export type CitedFile = { kind: "text"; text: string } | { kind: "binary" } | { kind: "too_large" };

async function cloneOf({ store, clones }: App, projectId: string): Promise<Clone> {
  return clones.open((await getProject(store.database, projectId)).location);
}

export async function pathsOfCommit(app: App, projectId: string, commit: string): Promise<Set<string>> {
  const clone = await cloneOf(app, projectId);
  await clone.fetch(commit);
  const entries = [...(await clone.listFiles(commit))];
  // A submodule is listed too, but has no text.
  return new Set(entries.filter(([, { mode }]) => mode !== "160000").map(([path]) => path));
}

export async function pathsOfRun(app: App, { projectId, task, change }: RunState): Promise<Set<string>> {
  const base = change.base ?? (await (await cloneOf(app, projectId)).fetchTip(task.target));
  const paths = await pathsOfCommit(app, projectId, base);
  for (const { path, content } of change.files) {
    if (content) paths.add(path);
    else paths.delete(path);
  }
  return paths;
}

export async function citedPaths(app: App, run: RunState): Promise<string[]> {
  return run.work.answer === null ? [] : pathsIn(run.work.answer, await pathsOfRun(app, run));
}

/** Only what the answer names, so that reading a run doesn't open its whole repository. */
export async function citedFile(app: App, run: RunState, path: string): Promise<CitedFile> {
  const bytes = (await citedPaths(app, run)).includes(path) && (await bytesOf(app, run, path));
  if (!bytes) throw new UserFacingError("not_found", `The answer of run ${run.id} cites no file ${path}.`);
  if (bytes.length > MOST_BYTES) return { kind: "too_large" };
  const text = legacyHookDecode(bytes);
  return text.includes("\0") ? { kind: "binary" } : { kind: "text", text };
}

async function bytesOf(app: App, { projectId, change }: RunState, path: string): Promise<Uint8Array | null> {
  const blob = change.files.find((file) => file.path === path)?.content?.blob;
  if (blob) return (await app.store.log.readBlobs([blob])).get(blob) ?? null;
  return change.base === null ? null : (await cloneOf(app, projectId)).readFile(change.base, path);
}

/** What came with a run's goal, in the form in which it can be sent again. */
export async function uploadsOf({ store }: App, { attachments }: RunState): Promise<Uploads> {
  const images = await store.log.readBlobs(imagesOf(attachments).map(({ blob }) => blob));
  return attachments.map((file) => {
    const bytes = "text" in file ? Buffer.from(`${file.text}\n`) : Buffer.from(images.get(file.blob) ?? []);
    return { name: file.name, base64: bytes.toString("base64") };
  });
}
