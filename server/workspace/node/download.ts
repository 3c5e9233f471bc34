import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { variable } from "../../config/environment";
import { readJsonFile, writeJsonFile } from "../../system/json-file";
import { fetchFile } from "../fetch-file";
import { makeOnce } from "../make-once";
import type { Machine } from "../machine";
import type { NodeBuild } from "./build";

/** node-gyp's, then those of nvm, fnm, n and mise. */
const MIRROR_VARIABLES = [
  "NODEJS_ORG_MIRROR",
  "NVM_NODEJS_ORG_MIRROR",
  "FNM_NODE_DIST_MIRROR",
  "N_NODE_MIRROR",
  "MISE_NODE_MIRROR_URL",
];
const INDEX_KEPT_MS = 24 * 60 * 60_000;

const Releases = z.array(
  z.object({ version: z.string().regex(/^v\d+\.\d+\.\d+$/), lts: z.union([z.string(), z.boolean()]) }),
);
export type Release = z.infer<typeof Releases>[number];

export const downloadsFolder = (home: string): string => join(home, "tools", "node");

export function nodeMirror({ env }: Machine): string {
  const given = MIRROR_VARIABLES.map((name) => variable(env, name)).find(Boolean);
  return (given ?? "https://nodejs.org/dist").replace(/\/+$/, "");
}

/** The mirror's list of releases. It is kept for a day, and for longer while the mirror doesn't answer. */
export async function listReleases(machine: Machine, signal?: AbortSignal): Promise<Release[]> {
  const folder = downloadsFolder(machine.home);
  const file = join(folder, "index.json");
  const kept = readJsonFile(file, Releases.nullable().catch(null));
  if (kept && Date.now() - (await stat(file)).mtimeMs < INDEX_KEPT_MS) return kept;
  try {
    const releases = await fetchFile(machine.env, `${nodeMirror(machine)}/index.json`, signal, async (response) => {
      const { data } = Releases.safeParse(await response.json().catch(() => null));
      if (!data) throw new Error("it is no list of Node's releases");
      return data;
    });
    await mkdir(folder, { recursive: true, mode: 0o700 });
    writeJsonFile(file, releases);
    return releases;
  } catch (error) {
    if (kept && !signal?.aborted) return kept;
    throw error;
  }
}

/** Fetches the official build. Its folder appears only once the archive has matched its checksum and is unpacked. */
export async function downloadNode(machine: Machine, version: string, signal?: AbortSignal): Promise<NodeBuild> {
  const folder = join(downloadsFolder(machine.home), version);
  const name = `node-${version}-${process.platform}-${process.arch}.tar.gz`;
  const from = `${nodeMirror(machine)}/${version}`;
  await makeOnce(folder, signal, async (draft) => {
    const sums = await fetchFile(machine.env, `${from}/SHASUMS256.txt`, signal, (response) => response.text());
    const [expected] =
      sums
        .split("\n")
        .map((line) => line.trim().split(/\s+\*?/))
        .find(([, file]) => file === name) ?? [];
    if (!expected) throw new Error(`there is no official ${name}`);

    const archive = join(draft, name);
    await fetchFile(machine.env, `${from}/${name}`, signal, async ({ body }) => {
      const hash = createHash("sha256");
      const hashing = async function* (): AsyncIterable<Uint8Array> {
        for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
          hash.update(chunk);
          yield chunk;
        }
      };
      await pipeline(hashing, createWriteStream(archive));
      if (hash.digest("hex") !== expected) throw new Error("it does not match its checksum");
    });
    const { extract } = await import("tar");
    await extract({ file: archive, cwd: draft, strip: 1, strict: true, preserveOwner: false });
    await rm(archive);
  });
  return { version, bin: join(folder, "bin"), origin: "downloaded now" };
}
