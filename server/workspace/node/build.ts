import { dirname, join } from "node:path";
import type { Mount } from "../../sandbox/command";
import { NODE_FOLDER } from "../../sandbox/confinement";

/** One Node on this machine. */
export interface NodeBuild {
  /** Such as "v24.1.0". */
  version: string;
  /** The folder that holds the program. */
  bin: string;
  /** Whose it is, as it would follow the version and a comma. */
  origin: string;
}

export const OWN_NODE: NodeBuild = { version: process.version, bin: NODE_FOLDER, origin: "which Holdpoint runs on" };

/** What a command needs to get this Node. The rest of its prefix stays hidden, since `etc/npmrc` may hold a token. */
export function reachOf({ bin }: NodeBuild): { mounts: Mount[]; path: string[] } {
  if (bin === OWN_NODE.bin) return { mounts: [], path: [] };
  const parts = ["bin", "lib", "include"].map((part) => join(dirname(bin), part));
  return { mounts: parts.map((path) => ({ kind: "read", path })), path: [bin] };
}
