import { isLockfile } from "../../../core/model/dependency-files";
import { showFile } from "../../../core/run/builtin/conversation";
import type { ShownFile } from "../../../core/run/builtin/events";
import type { Clone } from "../../../repository/clone";
import type { Lines } from "../index/file-index";
import type { ProjectIndex } from "../index/project-index";
import type { Room } from "./room";
import type { Want } from "./wants";

/** As the model is shown a file: with no byte-order mark, and plain line endings. */
export function plainText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replaceAll("\r\n", "\n").replace(/\n$/, "");
}

/** Files for a prompt. They come from the candidate's tree, so nothing that only lies in a workspace can get in. */
export class WorkingSet {
  private readonly wholes = new Map<string, string>();
  private readonly parts = new Map<string, Map<string, Lines | null>>();
  private readonly elsewhere = new Set<string>();

  private constructor(private readonly texts: ReadonlyMap<string, string>) {}

  static async read(clone: Clone, tree: string, index: ProjectIndex, wants: readonly Want[]): Promise<WorkingSet> {
    const paths = [...new Set(wants.map(({ path }) => path))].filter((path) => index.has(path) && !isLockfile(path));
    const files = [...(await clone.readFiles(tree, paths))].filter(([, bytes]) => !bytes.includes(0));
    return new WorkingSet(new Map(files.map(([path, bytes]) => [path, plainText(bytes)])));
  }

  /** Leaves out the files that the model has in view already. */
  without(isInView: (path: string, text: string) => boolean): this {
    for (const [path, text] of this.texts) if (isInView(path, text)) this.elsewhere.add(path);
    return this;
  }

  /** Those of these files that there was no room for, or only for parts of. */
  lacking(paths: readonly string[]): string[] {
    return paths.filter((path) => this.texts.has(path) && !this.wholes.has(path) && !this.elsewhere.has(path));
  }

  /** Adds what fits. The agent can read whatever is left out. */
  add(wants: readonly Want[], room: Room): void {
    for (const { path, whole, parts } of wants) {
      const text = this.texts.get(path);
      if (text === undefined || this.wholes.has(path) || this.elsewhere.has(path)) continue;
      if (whole && room.take(showFile({ path, text }))) this.wholes.set(path, text);
      else for (const part of parts) this.addPart(path, text.split("\n"), part, room);
    }
  }

  get files(): ShownFile[] {
    const partial = [...this.parts].filter(([path]) => !this.wholes.has(path));
    return [
      ...[...this.wholes].map(([path, text]) => ({ path, text })),
      ...partial.map(([path, parts]) => {
        const ordered = [...parts].sort(([, a], [, b]) => (a?.[0] ?? 0) - (b?.[0] ?? 0));
        return { path, text: ordered.map(([text]) => text).join("\n"), part: true };
      }),
    ];
  }

  private addPart(path: string, lines: readonly string[], part: Lines | string, room: Room): void {
    const known = this.parts.get(path) ?? new Map<string, Lines | null>();
    const range = typeof part === "string" ? null : part;
    const from = range?.[0] ?? 0;
    const to = Math.min(range?.[1] ?? 0, lines.length);
    const text = range ? `[lines ${from} to ${to}]\n${lines.slice(from - 1, to).join("\n")}` : String(part);
    const covered = range && [...known.values()].some((other) => other && other[0] <= from && to <= other[1]);
    if (covered || known.has(text) || !room.take(known.size > 0 ? text : showFile({ path, text, part: true }))) return;
    this.parts.set(path, known.set(text, range));
  }
}
