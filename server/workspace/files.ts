import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
  type Dirent,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { megabytes, MOST } from "../core/base/size-limits";
import type { FileContent } from "../repository/clone";

export type FileErrorCode =
  | "outside_workspace"
  | "forbidden_path"
  | "not_found"
  | "not_a_file"
  | "too_large"
  | "filtered_path"
  | "wrong_encoding"
  | "wrong_name";

export class FileError extends Error {
  constructor(
    readonly code: FileErrorCode,
    message: string,
  ) {
    super(message);
  }
}

const MOST_NAME_BYTES = 255;
/** Matches .git and the other names that it has on Windows, which git refuses to store on any system. */
const GIT_FOLDER = /^(\.git|git~1)[ .]*($|[:\\])/i;

/**
 * The host's only way into a workspace's files. The agent's commands can plant links there, so every path is resolved
 * first, and refused if it leads out. Nothing can swap a link in between: a workspace does one thing at a time.
 */
export class WorkspaceFiles {
  constructor(
    readonly root: string,
    /** Where commands find the root. */
    private readonly mountedAt = root,
  ) {}

  /** Where `path` really leads, from the root and with links followed. It need not exist. */
  resolve(path: string): string {
    const isLong = (name: string): boolean => Buffer.byteLength(name) > MOST_NAME_BYTES;
    if (Buffer.byteLength(this.root + path) >= MOST.pathCharacters || path.split("/").some(isLong))
      throw new FileError("too_large", "That path is longer than the system allows. Use a shorter one.");
    const isMounted = `${path}/`.startsWith(`${this.mountedAt}/`);
    if ((isAbsolute(path) && !isMounted) || path.includes("\0")) {
      throw new FileError("outside_workspace", `${path} is not allowed. Give a path from the repository's root.`);
    }
    if (/\p{Surrogate}/u.test(path))
      throw new FileError("wrong_name", "That path holds half of a character, which no name can. Use another.");
    const fromRoot = isMounted ? `.${path.slice(this.mountedAt.length)}` : path;
    const inside = relative(this.root, followLinks(resolve(this.root, fromRoot), path));
    const segments = inside.split(sep);
    if (segments[0] === "..") {
      const place = this.mountedAt === this.root ? "the repository" : this.mountedAt;
      throw new FileError("outside_workspace", `${path} leads out of ${place}. Use a path inside it.`);
    }
    if (segments.some((segment) => GIT_FOLDER.test(segment))) {
      throw new FileError("forbidden_path", `${path} belongs to git. Use git_diff to see your changes.`);
    }
    return inside;
  }

  read(path: string): Buffer {
    const absolute = join(this.root, this.resolve(path));
    const stats = statIfThere(absolute);
    if (!stats)
      throw new FileError("not_found", `${path} does not exist. Use list_directory or grep_search to find it.`);
    if (!stats.isFile()) throw new FileError("not_a_file", `${path} is not a file. Use list_directory for a folder.`);
    if (stats.size > MOST.fileBytes)
      throw new FileError("too_large", `${path} is over ${megabytes(MOST.fileBytes)}. Leave it alone.`);
    return ifPermitted(path, () => readFileSync(absolute));
  }

  /** Gives null for a file that is absent or can't be read. */
  readText(path: string): string | null {
    try {
      return new TextDecoder().decode(this.read(path));
    } catch (error) {
      if (error instanceof FileError) return null;
      throw error;
    }
  }

  /** Writes in place, which keeps the file's mode. */
  write(path: string, bytes: Uint8Array): void {
    const absolute = join(this.root, this.resolve(path));
    if (statIfThere(absolute)?.isFile() === false) {
      throw new FileError("not_a_file", `${path} exists and is not a file. Choose another path.`);
    }
    try {
      mkdirSync(dirname(absolute), { recursive: true });
    } catch {
      throw new FileError("not_a_file", `A part of ${dirname(path)} is a file, not a folder. Choose another path.`);
    }
    ifPermitted(path, () => writeFileSync(absolute, bytes));
  }

  /** What `path` leads to. Null if that is nothing, or is out of bounds. */
  kindOf(path: string): "file" | "folder" | null {
    try {
      const stats = statIfThere(join(this.root, this.resolve(path)));
      return stats?.isDirectory() ? "folder" : stats?.isFile() ? "file" : null;
    } catch (error) {
      if (error instanceof FileError) return null;
      throw error;
    }
  }

  list(folder: string): Dirent[] {
    const absolute = join(this.root, this.resolve(folder));
    return ifPermitted(folder, () => readdirSync(absolute, { withFileTypes: true })).filter(
      ({ name }) => name !== ".git",
    );
  }

  /** The size of what is at `path` itself. A link is not followed. */
  size(path: string): number {
    return Number(statIfThere(join(this.root, path))?.size ?? 0);
  }

  /** What git would store for `path`: a link as a link, and null for anything that it doesn't track. */
  content(path: string): FileContent | null {
    const folder = join(this.root, dirname(path));
    // Git takes a file behind a linked folder as gone.
    if (!statIfThere(folder) || realpathSync(folder) !== folder) return null;
    const absolute = join(this.root, path);
    const stats = statIfThere(absolute);
    if (stats?.isSymbolicLink()) return { mode: "120000", bytes: readlinkSync(absolute, "buffer") };
    return stats?.isFile() ? { mode: Number(stats.mode) & 0o100 ? "100755" : "100644", bytes: this.read(path) } : null;
  }
}

/** A command can take away its owner's rights to a file. */
function ifPermitted<T>(path: string, act: () => T): T {
  try {
    return act();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    throw new FileError("forbidden_path", `The mode of ${path} forbids that. Change it with chmod.`);
  }
}

function statIfThere(path: string): ReturnType<typeof lstatSync> {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function followLinks(absolute: string, asked: string): string {
  if (!statIfThere(absolute)) return join(followLinks(dirname(absolute), asked), basename(absolute));
  try {
    return realpathSync(absolute);
  } catch {
    throw new FileError("outside_workspace", `${asked} goes through a link that leads nowhere. Use another path.`);
  }
}
