import { isBuiltin } from "node:module";
import { count, listSome } from "../core/base/text";
import type { Diagnostic } from "../core/model/verdict";
import { dependenciesOf, readPackages } from "../repository/profile/packages";
import { absentSubmodules, FILL_SUBMODULES } from "../repository/submodules";
import type { TreeUnderTest } from "./tree-under-test";
import { filteredFiles } from "./unchecked/filtered";

const ASSET = /\.(css|s[ac]ss|less|svg|png|jpe?g|gif|webp|avif|ico|woff2?|mdx?)(\?.*)?$/;
const GENERATED = /generated|\.gen(\.|$)|\.prisma/;
const MANY_FILES = 3;

export const isAsset = (module: string): boolean => ASSET.test(module);

/**
 * What a missing module exports has the type `any`, which hides errors wherever it is used. One stray import may be the
 * very thing that a task is to mend. Many, or one of a declared package or of generated code, point at the set-up.
 */
export async function whyUnresolved(
  underTest: TreeUnderTest,
  diagnostics: readonly Diagnostic[],
): Promise<string | null> {
  const missing = diagnostics.flatMap(({ file, line, code, message }) => {
    const module = missingModule(code, message);
    const counts = module && file && underTest.files.has(file) && !isAsset(module) && !isBuiltin(module);
    return counts ? [{ file, line, module }] : [];
  });
  if (missing.length === 0) return null;

  const { top, members } = await readPackages(
    underTest.workspace.clone,
    underTest.snapshot.base,
    underTest.snapshot.profile.root,
  );
  const declared = [top, ...members].flatMap((owner) => Object.keys(dependenciesOf(owner)));
  const isExpected = (module: string): boolean =>
    GENERATED.test(module) || declared.some((name) => `${module}/`.startsWith(`${name}/`));
  const files = new Set(missing.map(({ file }) => file));
  if (files.size < MANY_FILES && !missing.some(({ module }) => isExpected(module))) return null;

  const modules = [...new Set(missing.map(({ module }) => module))];
  return [
    `On the base, ${count(files.size, "file")} can't resolve ${listSome(modules, 3)}, so the type check would prove little. Add what generates or builds ${modules.length > 1 ? "them" : "it"} as a prepare command in Settings or holdpoint.json.`,
    ...missing.slice(0, 10).map(({ file, line, module }) => `${file}:${line} imports ${module}`),
  ].join("\n");
}

function missingModule(code: string, message: string): string | undefined {
  if (code === "TS2307") return /'([^']+)'/.exec(message)?.[1];
  // Until it is generated, this package is there but empty.
  return code === "TS2305" ? /"(@prisma\/client)".*'PrismaClient'/.exec(message)?.[1] : undefined;
}

/** Parts of a repository that a workspace lacks, and that may be why a base is unfit. */
export async function absentParts(underTest: TreeUnderTest): Promise<string[]> {
  const submodules = await absentSubmodules(underTest.workspace.clone, underTest.snapshot.tree);
  const filtered = [...(await filteredFiles(underTest))];
  const pointers = filtered.flatMap(([path, filter]) => (filter === "lfs" ? path : []));
  const stored = filtered.flatMap(([path, filter]) => (filter === "lfs" ? [] : path));
  return [
    ...(submodules.length > 0
      ? [`A workspace lacks the submodule at ${listSome(submodules)}. ${FILL_SUBMODULES}`]
      : []),
    ...(pointers.length > 0
      ? [`These files in Git LFS are only their pointers in a workspace: ${listSome(pointers)}.`]
      : []),
    ...(stored.length > 0 ? [`These files are as git's filters have stored them: ${listSome(stored)}.`] : []),
  ];
}
