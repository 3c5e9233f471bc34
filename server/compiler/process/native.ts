import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type ts from "typescript";
import type { CheckerError } from "../report";
import type { Compilation, FileResult } from "./compilation";
import type { Compiler } from "./compiler";
import type { NativeDiagnostic, NativeModule, NativeSnapshot, NativeSymbol, NativeType } from "./native-api";
import { outlineOf } from "./outline";
import type { TypeReader } from "./return-types";

/** TypeScript 7.1 and later: a program of its own, which the package's API starts and talks to. */
export async function nativeCompiler(folder: string): Promise<Compiler> {
  const load = (entry: string): Promise<unknown> =>
    import(pathToFileURL(createRequire(join(folder, "package.json")).resolve(entry)).href);
  const native = (await load("typescript/sync")) as NativeModule;
  const { SyntaxKind } = (await load("typescript/ast")) as Pick<typeof ts, "SyntaxKind">;
  const api = new native.API({ cwd: process.cwd() });
  const snapshots = new WeakMap<Compilation, { snapshot: NativeSnapshot; id: string }>();

  const errorsOf = (diagnostics: readonly NativeDiagnostic[]): CheckerError[] =>
    diagnostics
      .filter(({ category }) => category === native.DiagnosticCategory.Error)
      .map((diagnostic) => ({
        file: diagnostic.fileName ?? null,
        line: diagnostic.startPosition ? diagnostic.startPosition.line + 1 : null,
        column: diagnostic.startPosition ? diagnostic.startPosition.character + 1 : null,
        code: `TS${diagnostic.code}`,
        message: native.flattenDiagnosticMessage(diagnostic, "\n"),
      }));

  const typeReader = (checker: ts.TypeChecker): TypeReader => ({
    enums: { ...native, SyntaxKind },
    checker,
    membersOf: (type) => (type as NativeType).getTypes(),
    aliasOf: (type) => ({
      symbol: (type as NativeType).getAliasSymbol(),
      typeArguments: (type as NativeType).getAliasTypeArguments(),
    }),
    widens: (literal) => (literal as NativeType).getFreshType()?.id === (literal as NativeType).id,
    declarationOf: (symbol) => (symbol as unknown as NativeSymbol).declarations[0]?.resolve(),
  });

  const compile: ReturnType<Compiler["open"]> = (config, { previous, changed }) => {
    const last = previous && snapshots.get(previous);
    const snapshot = last
      ? last.snapshot.update({ fileNotifications: { changed }, ensurePrograms: true })
      : api.createSnapshot({
          fileNotifications: { invalidateAll: true },
          createPrograms: [{ rootFiles: config.fileNames, compilerOptions: config.options }],
        });
    const id = last?.id ?? snapshot.operation.createdPrograms[0].id;
    const { program, checker } = snapshot.getProject(id);
    const files = program.getSourceFileNames();
    const compilation: Compilation = {
      files,
      outlineOf: (file) => outlineOf(program.getSourceFile(file), typeReader(checker)),
      // Asking would take a request for each file, which costs more than checking them all.
      importsOf: () => null,
      isGlobal: () => true,
      check(wanted) {
        const results = new Map<string, FileResult>(wanted.map((file) => [file, { errors: [], outputs: [] }]));
        if (wanted.length === 0) return { general: null, files: results };
        // Given no list, the compiler spreads the files over its threads.
        const list = wanted.length === files.length ? undefined : wanted;
        const declares = config.options.declaration || config.options.composite;
        const diagnostics = [
          ...program.getSyntacticDiagnostics(list),
          ...program.getSemanticDiagnostics(list),
          ...(declares ? program.getDeclarationDiagnostics(list) : []),
        ];
        const [first] = results.values();
        for (const error of errorsOf(diagnostics)) (results.get(error.file ?? "") ?? first)?.errors.push(error);
        // To give the global errors, this compiler checks every file.
        if (list) return { general: null, files: results };
        const general = errorsOf([...program.getProgramDiagnostics(), ...program.getGlobalDiagnostics()]);
        return { general: [...config.errors, ...general], files: results };
      },
      dispose: () => snapshot.dispose(),
    };
    snapshots.set(compilation, { snapshot, id });
    return compilation;
  };

  return {
    // Its API reads a referenced project's sources, as an editor does, where the command line reads its declarations.
    sharesDeclarations: false,
    open: () => compile,
    parseArguments(args) {
      const { options, fileNames, errors } = api.parseCommandLine(args);
      return errors.length > 0 ? null : { options, fileNames };
    },
    readConfig(path, overrides) {
      const config = api.parseConfigFile(path);
      return { ...config, path, options: { ...config.options, ...overrides }, errors: errorsOf(config.errors) };
    },
  };
}
