import { unlessAborted } from "../system/unless-aborted";

export interface FolderUse {
  /** Also aborts when the folder has been wanted for a while. */
  signal: AbortSignal;
  /** Whether the folder is to be cleared out. Its user should leave at the next good moment. */
  isWanted: () => boolean;
  /** Whether it is to be removed, with its project. Its user must not come back. */
  isGoing: () => boolean;
}

interface User {
  folder: string;
  stop: AbortController;
  left: Promise<unknown>;
}

/** Who in this process works in each project's folder. Any number may at once, but none while it is cleared out. */
export class FolderUsers {
  private readonly users = new Set<User>();
  /** From when a folder is asked for, and from when its users have left. Each lasts until the folder is cleared. */
  private readonly wanted = new Map<string, Promise<unknown>>();
  private readonly changing = new Map<string, Promise<unknown>>();
  private readonly going = new Set<string>();

  async share<T>(folder: string, signal: AbortSignal, work: (use: FolderUse) => Promise<T>): Promise<T> {
    // One who is stopped meanwhile is let in, to record that.
    for (let wait; !signal.aborted && (wait = this.wanted.get(folder));)
      await unlessAborted(wait, signal).catch(() => undefined);
    const stop = new AbortController();
    const result = work({
      signal: AbortSignal.any([signal, stop.signal]),
      isWanted: () => this.isWanted(folder),
      isGoing: () => this.going.has(folder),
    });
    const user = { folder, stop, left: Promise.allSettled([result]) };
    this.users.add(user);
    return result.finally(() => this.users.delete(user));
  }

  isWanted(folder: string): boolean {
    return this.wanted.has(folder);
  }

  /** Whether anyone works in this folder or, with none named, in any. */
  isInUse(folder?: string): boolean {
    return [...this.users].some((user) => folder === undefined || user.folder === folder);
  }

  /** Does `work` once the folder's users have left. Those who are still there after `patienceMs` are stopped. */
  async alone(folder: string, patienceMs: number, work: () => Promise<void>): Promise<void> {
    const users = [...this.users].filter((user) => user.folder === folder);
    const timer = setTimeout(() => users.forEach(({ stop }) => stop.abort()), patienceMs);
    const done = Promise.all(users.map(({ left }) => left)).then(() => {
      clearTimeout(timer);
      return noting(this.changing, folder, work());
    });
    await noting(this.wanted, folder, done);
  }

  /** Like `alone`, for work that removes the folder. Nothing that its users are doing is worth waiting for. */
  async forGood(folder: string, work: () => Promise<void>): Promise<void> {
    this.going.add(folder);
    await this.alone(folder, 0, work).finally(() => this.going.delete(folder));
  }

  /** For a short look, which is not worth waiting for. */
  async untilSteady(folder: string): Promise<void> {
    await this.changing.get(folder);
  }
}

function noting(waits: Map<string, Promise<unknown>>, folder: string, work: Promise<void>): Promise<void> {
  const done = work.finally(() => waits.delete(folder));
  waits.set(folder, Promise.allSettled([done]));
  return done;
}
