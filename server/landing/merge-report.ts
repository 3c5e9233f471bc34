import { isAtOrBelow, type Conflict, type ConflictKind } from "../core/model/conflict";
import type { TreeEntry } from "../repository/known-objects";

// Reads what `git merge-tree --write-tree -z TARGET CHANGE` prints. A message's type is stable, and its wording is not.

type Stages = Partial<Record<"base" | "target" | "change", TreeEntry>>;

interface Message {
  type: string;
  paths: string[];
}

export interface MergeReport {
  tree: string;
  /** Each side's version of the files that conflict. Some conflicts, as of a folder that was split, have none. */
  stages: Map<string, Stages>;
  messages: Message[];
}

const STAGE_NAMES = ["base", "target", "change"] as const;

export function readMergeReport([tree = "", ...fields]: readonly string[]): MergeReport {
  const report: MergeReport = { tree, stages: new Map(), messages: [] };
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] ?? "";
    const [, mode = "", oid = "", stage, path] = /^(\d{6}) (\w+) ([123])\t(.*)$/s.exec(field) ?? [];
    const name = STAGE_NAMES[Number(stage) - 1];
    if (name && path) report.stages.set(path, { ...report.stages.get(path), [name]: { mode, oid } });
    else if (/^\d+$/.test(field)) {
      const end = at + 1 + Number(field);
      const type = fields[end] ?? "";
      if (type.startsWith("CONFLICT")) report.messages.push({ type, paths: fields.slice(at + 1, end) });
      at = end + 1;
    }
  }
  return report;
}

/** Whether the two sides have things at one path that can't be merged at all, such as a file and a folder. */
export function isClash({ kind }: Conflict): boolean {
  return kind === "file_folder" || kind === "file_type";
}

/** Git may say several things about one file. `labels` are the sides' names, which it adds to a path that it moves. */
export function conflictsOf({ stages, messages }: MergeReport, labels: readonly string[]): Conflict[] {
  const plain = (path: string): string => labels.reduce((name, label) => name.replace(`~${label}`, ""), path);
  const ofType = (pattern: RegExp): string[][] =>
    messages.filter(({ type }) => pattern.test(type)).map(({ paths }) => paths.map(plain));
  const conflicts: Conflict[] = [];
  const isKnown = (path: string): boolean =>
    conflicts.some((known) =>
      known.paths.some((place) => (isClash(known) ? isAtOrBelow(path, place) : path === place)),
    );
  const add = (kind: ConflictKind, paths: string[]): void => {
    if (!paths.every(isKnown)) conflicts.push({ kind, paths });
  };

  for (const paths of ofType(/file\/directory/)) add("file_folder", paths.slice(0, 1));
  for (const paths of ofType(/distinct modes/)) add("file_type", paths.slice(0, 1));
  for (const paths of ofType(/rename\/rename/)) add("both_renamed", paths);
  for (const [to = "", from = ""] of ofType(/rename\/delete/)) {
    const { target, change } = stages.get(to) ?? {};
    add(target && change ? "other" : change ? "change_renamed" : "target_renamed", [from, to]);
  }
  const inMovedFolders = ofType(/directory rename/);
  for (const [name, sides] of stages) {
    const path = plain(name);
    const isOnlyMoved = !(sides.target && sides.change) && !sides.base && inMovedFolders.flat().includes(path);
    if (!isKnown(path) && !isOnlyMoved) conflicts.push(...kindsOf(sides).map((kind) => ({ kind, paths: [path] })));
  }
  for (const paths of inMovedFolders) add("folder_moved", paths);
  for (const paths of ofType(/./)) if (!paths.some(isKnown)) add("other", paths);
  return conflicts;

  function kindsOf(sides: Stages): ConflictKind[] {
    const { base, target, change } = sides;
    if (!target || !change) return [!base ? "other" : target ? "change_deleted" : "target_deleted"];
    if (change.mode === "160000") return ["submodule"];
    if (change.mode === "120000") return ["link"];
    if (target.oid === change.oid) return ["mode"];
    if (ofType(/binary/).some(([path = ""]) => stages.get(path) === sides)) return ["binary"];
    if (base) return ["lines"];
    return target.mode === change.mode ? ["both_added"] : ["both_added", "mode"];
  }
}
