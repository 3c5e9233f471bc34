import type * as FileSystem from "node:fs";

export interface Job {
  root: string;
  /** From the root. */
  paths: readonly string[];
  /** Tried on each line. */
  expression: RegExp;
  /** If it is not found in a file's whole text, no line matches. Null has every line tried. */
  sieve: RegExp | null;
  mostMatches: number;
  mostBytes: number;
  /** Shared by the threads: the next path that none has taken. */
  next: Int32Array;
  /** Shared with whoever waits: the path that this thread is at, and the line. */
  position: Int32Array;
}

export interface Scan {
  /** The first ones, by the place of their files among the paths. */
  matches: { file: number; line: number; text: string }[];
  total: number;
  /** The files whose paths match. */
  named: number[];
}

/** A thread is given this function's text, so it may use nothing from outside itself, and declare no other function. */
export function scan(fs: typeof FileSystem, job: Job): Scan {
  const { root, paths, expression, sieve, next, position } = job;
  const found: Scan = { matches: [], total: 0, named: [] };
  const isRealFolder = new Map<string, boolean>();
  let buffer = Buffer.allocUnsafe(1024 ** 2);
  for (let file = Atomics.add(next, 0, 1); file < paths.length; file = Atomics.add(next, 0, 1)) {
    position[0] = file;
    const name = paths[file] ?? "";
    if (expression.test(name)) found.named.push(file);

    const path = `${root}/${name}`;
    const folder = path.slice(0, path.lastIndexOf("/"));
    let size: number;
    let handle: number | undefined;
    try {
      // No link is followed, here or on the way, and opening a FIFO doesn't wait for a writer.
      if (!isRealFolder.has(folder)) isRealFolder.set(folder, fs.realpathSync.native(folder) === folder);
      if (!isRealFolder.get(folder)) continue;
      handle = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
      size = fs.readSync(handle, buffer, 0, buffer.length, 0);
      if (size === buffer.length) {
        size = fs.fstatSync(handle).size;
        if (size > job.mostBytes) continue;
        buffer = Buffer.allocUnsafe(size + 1);
        size = fs.readSync(handle, buffer, 0, size, 0);
      }
    } catch {
      // What is gone, is no plain file or can't be read has no lines.
      continue;
    } finally {
      if (handle !== undefined) fs.closeSync(handle);
    }

    const start = size >= 3 && buffer.readUIntBE(0, 3) === 0xefbbbf ? 3 : 0;
    const text = buffer.toString("utf8", start, size);
    if (size === 0 || sieve?.test(text) === false || text.includes("\0")) continue;
    for (let line = 1, from = 0; from < text.length; line++) {
      position[1] = line;
      const newline = text.indexOf("\n", from);
      const end = newline === -1 ? text.length : newline;
      const content = text.slice(from, text[newline - 1] === "\r" ? end - 1 : end);
      from = end + 1;
      if (!expression.test(content) || ++found.total > job.mostMatches) continue;
      // In minified code the match is rarely near the line's start.
      const at = content.search(expression);
      found.matches.push({
        file,
        line,
        text: at > 160 ? `…${content.slice(at - 60, at + 440)}` : content.slice(0, 500),
      });
    }
  }
  return found;
}
