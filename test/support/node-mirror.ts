import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { create } from "tar";
import { listen } from "./listen";
import { temporaryFolder } from "./machine";

/** Lays out a Node that gives `version` as its own, and is the real one in all else. Its children see `RAN_ON`. */
export function makeNode(prefix, version) {
  mkdirSync(join(prefix, "bin"), { recursive: true });
  const script = `#!/bin/sh
[ "$1" = --version ] && echo ${version} && exit
RAN_ON=${version} exec ${JSON.stringify(process.execPath)} "$@"
`;
  writeFileSync(join(prefix, "bin", "node"), script, { mode: 0o755 });
}

/** A mirror of nodejs.org/dist on loopback, with `releases` as `version → codename or false`. `spoil` may answer for an archive. */
export async function startNodeMirror(releases) {
  const archives = new Map();
  const nameOf = (version) => `node-${version}-${process.platform}-${process.arch}`;
  for (const version of Object.keys(releases)) {
    const cwd = temporaryFolder("node");
    makeNode(join(cwd, nameOf(version)), version);
    archives.set(version, create({ cwd, gzip: true, sync: true }, [nameOf(version)]).read());
  }
  const mirror = { asked: [], spoil: null };
  const server = createServer(({ url }, response) => {
    mirror.asked.push(url);
    const [, version, file] = url.split("/");
    const archive = archives.get(version);
    if (url === "/index.json")
      return response.end(JSON.stringify(Object.entries(releases).map(([version, lts]) => ({ version, lts }))));
    if (!archive) return response.writeHead(404).end();
    const sum = createHash("sha256").update(archive).digest("hex");
    if (file === "SHASUMS256.txt")
      return response.end(`${"0".repeat(64)}  other.zip\n${sum}  ${nameOf(version)}.tar.gz\n`);
    return mirror.spoil ? mirror.spoil(archive, response) : response.end(archive);
  });
  return Object.assign(mirror, await listen(server));
}
