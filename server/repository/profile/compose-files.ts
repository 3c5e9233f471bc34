import { posix } from "node:path";
import { parseDocument, type Document } from "yaml";
import { z } from "zod";
import type { Clone } from "../clone";
import { expand } from "./env-files";

const COMPOSE_FILE = /^(docker-)?compose([.-][\w.-]+)?\.ya?ml$/;
const USUAL_FOLDER = /^(\.|docker|\.docker|\.devcontainer|dev|infra)$/;

const Service = z
  .object({
    image: z.string().catch(""),
    ports: z.array(z.coerce.string()).catch([]),
    environment: z
      .union([
        z.array(z.string()).transform((lines) => lines.map((line) => /^([^=]*)=?(.*)/s.exec(line)?.slice(1) ?? [])),
        z.record(z.string(), z.coerce.string()).transform((record) => Object.entries(record)),
      ])
      .catch([]),
  })
  .catch({ image: "", ports: [], environment: [] });
const ComposeFile = z.object({ services: z.record(z.string(), Service) }).catch({ services: {} });

export interface ComposeService {
  /** Without its tag. Empty for what the project builds itself. */
  image: string;
  /** The first that it publishes. */
  port: number | undefined;
  environment: Record<string, string>;
}

/** The services of the compose files at the repository's root and at `root`. One that can't be read names none. */
export async function readComposeServices(
  clone: Clone,
  commit: string,
  paths: ReadonlySet<string>,
  root: string,
  variables: Record<string, string>,
): Promise<ComposeService[]> {
  const isNear = (folder: string): boolean =>
    [folder, posix.relative(root, folder) || "."].some((each) => USUAL_FOLDER.test(each));
  const found = [...paths].filter((path) => COMPOSE_FILE.test(posix.basename(path)) && isNear(posix.dirname(path)));
  if (found.length === 0) return [];
  const files = await clone.readFiles(commit, found);
  return found
    .sort((a, b) => a.length - b.length)
    .flatMap((path) => {
      const document = parseDocument(new TextDecoder().decode(files.get(path)), { merge: true });
      return Object.values(ComposeFile.parse(plain(document)).services);
    })
    .map(({ image, ports, environment }) => ({
      image: expand(image, variables).replace(/[:@][^/]*$/, ""),
      port: Number(/(\d+):\d+(\/tcp)?$/.exec(expand(ports[0] ?? "", variables))?.[1]) || undefined,
      environment: Object.fromEntries(environment.map(([name = "", value = ""]) => [name, expand(value, variables)])),
    }));
}

function plain(document: Document): unknown {
  try {
    return document.toJS();
  } catch {
    // An alias leads nowhere, or there are too many of them.
    return null;
  }
}
