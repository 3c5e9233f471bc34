import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { Clone } from "../../server/repository/clone";
import { blobOid, KnownObjects } from "../../server/repository/known-objects";
import { temporaryFolder } from "./machine";
import { createRepository } from "./repository";

// Files are given as to `createRepository`.

function bytesOf(content) {
  const isRaw = typeof content === "string" || Buffer.isBuffer(content);
  return Buffer.from(isRaw ? content : `${JSON.stringify(content, null, 2)}\n`);
}

/** The clone of a new repository that has no commits. `commitIn` gives the clone its own. */
export const emptyClone = (home = temporaryFolder("data")) => Clone.open(home, createRepository().path);

/** Stores a commit with one git process. The same files on the same parent give the same commit. */
export function commitIn(clone, files, parent = null) {
  const data = (bytes) => [`data ${bytes.length}\n`, bytes, "\n"];
  const changes = Object.entries(files).flatMap(([path, content]) =>
    content === null
      ? [`D ${JSON.stringify(path)}\n`]
      : [`M 100644 inline ${JSON.stringify(path)}\n`, ...data(bytesOf(content))],
  );
  const stream = [
    "commit refs/heads/main\nmark :1\ncommitter Test <user@example.com> 0 +0000\n",
    ...data("Files"),
    parent ? `from ${parent}\n` : "",
    ...changes,
    '\nget-mark :1\nls :1 ""\n',
  ];
  const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
  const output = execFileSync("git", ["-C", clone.gitDir, "fast-import", "--quiet", "--force"], { input });
  const [commit, tree] = output.toString().match(/[0-9a-f]{40}/g);
  return { commit, tree };
}

/** A clone whose objects are in memory, for rules that only read files. `add` stores a tree and returns its id. */
export function cloneInMemory() {
  const trees = new Map();
  const blobs = new Map();
  return Object.assign(Object.create(Clone.prototype), {
    gitDir: "/in-memory",
    known: new KnownObjects(),
    add(files) {
      const present = Object.entries(files).filter(([, content]) => content !== null);
      const entries = present.map(([path, content]) => {
        const bytes = bytesOf(content);
        const oid = blobOid(bytes, "0".repeat(40));
        blobs.set(oid, bytes);
        return [path, { mode: "100644", oid }];
      });
      entries.sort(([a], [b]) => (a < b ? -1 : 1));
      const id = createHash("sha1").update(JSON.stringify(entries)).digest("hex");
      trees.set(id, new Map(entries));
      return id;
    },
    listFiles: async (id) => trees.get(id),
    async readFiles(id, paths) {
      const files = trees.get(id);
      return new Map(paths.filter((path) => files.has(path)).map((path) => [path, blobs.get(files.get(path).oid)]));
    },
    readBlobs: async (oids) => new Map(oids.map((oid) => [oid, blobs.get(oid)])),
    sizes: async (oids) => oids.map((oid) => blobs.get(oid).length),
    async holdsLines(id, lines) {
      const texts = [...trees.get(id).values()].map(({ oid }) => blobs.get(oid).toString());
      return texts.some((text) => lines.split("\n").every((line) => text.includes(line)));
    },
  });
}
