import type { Egress } from "./egress";
import type { ResourceLimits } from "./limits";

export interface Mount {
  /** A temporary folder is empty, writable, and gone when the command ends. */
  kind: "read" | "write" | "temporary";
  path: string;
  /** Where the command finds it, if not at its own path. Only bubblewrap has this. */
  at?: string;
}

export interface Command {
  argv: readonly [string, ...string[]];
  cwd: string;
  /** Beside the system's programs and Node, this is all that the command can see. Later mounts cover earlier ones. */
  mounts: readonly Mount[];
  /** Added to a nearly empty environment. */
  env?: Readonly<Record<string, string>>;
  /** Folders to search for programs before Node's and the system's. */
  path?: readonly string[];
  network?: boolean;
  /** A proxy to go through, for a command with no network. */
  egress?: Egress;
  /** In place of a proxy: a server of Holdpoint's, which the command reaches at a port of its own loopback. */
  gateway?: Pick<Egress, "socket" | "port">;
  /** A folder to have as `/tmp`, in place of an empty one. It is made if need be. Without a sandbox it is not used. */
  tmp?: string;
  /** The `node_modules` that a script outside every package, as one in `/tmp` is, imports from. Only bubblewrap has it. */
  packages?: string;
  /** These replace the usual limits. */
  limits?: Partial<ResourceLimits>;
}

export interface RunOptions {
  timeoutMs?: number;
  /** Aborting kills the command with all its children, and makes `run` throw. */
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
  /** Keep standard output whole and apart, for a program whose output is data. */
  captureStdout?: boolean;
}

export interface CommandResult {
  /** Null if it was killed. */
  exitCode: number | null;
  timedOut: boolean;
  /** Both streams as they arrived. Very long output keeps only its start and its end. */
  output: string;
  /** Empty unless `captureStdout` was set. */
  stdout: string;
  durationMs: number;
}
