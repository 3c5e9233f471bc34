import { posix } from "node:path";
import type { ServiceContext } from "./context";

const CODE = /\.([cm]?[jt]sx?|sh)$/;
const TEST = /[.-](test|spec)\.\w+$/;
const FOR_MIGRATING = /migrat|knexfile|data-?source|ormconfig/i;

/** The files that a project's own command for migrating is taken to read. */
export function inputsOfScript(context: ServiceContext, command: string): Promise<string[]> {
  const { workspace, snapshot } = context;
  return workspace.clone.remember(["inputs of script", snapshot.tree, command], async () => {
    const paths = [...(await workspace.clone.listFiles(snapshot.tree)).keys()];
    const words = command.split(/[\s"'=]+/).filter((word) => /\.\w+$/.test(word));
    const named = words.flatMap((word) => meantBy(word, snapshot.profile.root, paths));
    return withAllTheyName(context, [...paths.filter((path) => FOR_MIGRATING.test(path)), ...named]);
  });
}

/** These files, and those that their code imports or reads by name, however indirectly. It errs towards too many. */
export function withAllTheyName({ workspace, snapshot }: ServiceContext, files: readonly string[]): Promise<string[]> {
  const { clone } = workspace;
  return clone.remember(["all they name", snapshot.tree, files], async () => {
    const paths = [...(await clone.listFiles(snapshot.tree)).keys()];
    const found = new Set<string>();
    for (let fresh = files; fresh.length > 0;) {
      for (const path of fresh) found.add(path);
      const sources = await clone.readFiles(
        snapshot.tree,
        // A test of the migrations may import the whole application.
        fresh.filter((path) => CODE.test(path) && !TEST.test(path)),
      );
      const named = [...sources].flatMap(([path, source]) =>
        [...String(source).matchAll(/["'`]([\w@~#$*-]*[./][\w./@*{},-]*)["'`]/g)].flatMap(([, name = ""]) =>
          meantBy(name, posix.dirname(path), paths),
        ),
      );
      fresh = [...new Set(named)].filter((path) => !found.has(path));
    }
    return [...found].sort();
  });
}

/** A name may be from `folder`, or from some other place, as an alias's is. It may be a folder's, or start a glob. */
function meantBy(name: string, folder: string, paths: readonly string[]): string[] {
  const [start = "", ...rest] = name.split("*");
  if (rest.length > 0) {
    const suffix = moduleOf(rest.at(-1)?.replace(/\.?\{.*/, "") ?? "");
    return meantBy(start, folder, paths).filter((path) => path.includes(suffix));
  }
  const exact = moduleOf(posix.join(folder, name));
  const beside = paths.filter((path) => path.startsWith(exact) && moduleOf(path) === exact);
  if (beside.length > 0) return beside;
  const ending = moduleOf(name.replace(/^(\.{0,2}\/|[@~#$][\w-]*\/)+|^#/, ""));
  if (!/\w/.test(ending)) return [];
  const near = paths.filter((path) => path.includes(ending));
  const modules = near.filter((path) => `/${moduleOf(path)}`.endsWith(`/${ending}`));
  return modules.length > 0 ? modules : near.filter((path) => `/${path}`.includes(`/${ending}/`));
}

const moduleOf = (path: string): string => path.replace(CODE, "").replace(/\/(index)?$/, "");
