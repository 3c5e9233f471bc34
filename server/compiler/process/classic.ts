import { createRequire } from "node:module";
import type TypeScript from "typescript";
import type { CheckerError } from "../report";
import type { CheckResult, Compilation, FileResult, ProjectConfig } from "./compilation";
import type { Compiler, SinceLastCompilation } from "./compiler";
import { outlineOf } from "./outline";
import type { TypeReader } from "./return-types";

type Api = typeof TypeScript;

// These members are outside the published types. Where one is missing, more is checked, and never less.
type Program = TypeScript.Program & {
  forEachResolvedModule?(
    visit: (resolution: TypeScript.ResolvedModuleWithFailedLookupLocations) => void,
    file: TypeScript.SourceFile,
  ): void;
};
type SourceFile = TypeScript.SourceFile & {
  moduleAugmentations?: readonly unknown[];
  redirectInfo?: { redirectTarget: TypeScript.SourceFile };
};
type ForcedEmit = (...args: [...Parameters<TypeScript.Program["emit"]>, force?: boolean]) => TypeScript.EmitResult;

/** TypeScript 5 and 6, through their JavaScript API. `loaded` is the package in `folder`, if the caller has it. */
export function classicCompiler(folder: string, loaded?: unknown): Compiler {
  const ts = (loaded ?? createRequire(import.meta.url)(folder)) as Api;
  const [major = 0, minor = 0] = ts.versionMajorMinor.split(".").map(Number);
  const since = (version: `5.${number}`): boolean => major > 5 || minor >= Number(version.slice(2));
  const parsed = new WeakMap<ProjectConfig, TypeScript.ParsedCommandLine>();
  const programs = new WeakMap<Compilation, Program>();
  const registry = ts.createDocumentRegistry();
  // Before 5.3 a source file held its program's resolved imports, so projects couldn't share one.
  const sharedPackages = since("5.3") ? new Map<string, TypeScript.SourceFile>() : null;

  function open(): ReturnType<Compiler["open"]> {
    const sources = new Map<string, TypeScript.SourceFile>();
    return (config, update) => {
      const program = ts.createProgram({
        rootNames: config.fileNames,
        options: config.options,
        projectReferences: config.projectReferences,
        configFileParsingDiagnostics: ts.getConfigFileParsingDiagnostics(
          parsed.get(config) ?? { ...config, fileNames: [], errors: [] },
        ),
        host: createHost(config.options, update, sources),
        oldProgram: update.previous ? programs.get(update.previous) : undefined,
      });
      // A file that has left the program is no longer watched for changes.
      const files = new Set(program.getSourceFiles().map(({ fileName }) => fileName));
      for (const name of sources.keys()) if (!files.has(name)) sources.delete(name);
      const compilation = describe(ts, program, since("5.6") || !config.options.noEmit);
      programs.set(compilation, program);
      return compilation;
    };
  }

  function createHost(
    options: TypeScript.CompilerOptions,
    { changed, outputs }: SinceLastCompilation,
    sources: Map<string, TypeScript.SourceFile>,
  ): TypeScript.CompilerHost {
    for (const file of changed) sources.delete(file);
    const settings = registry.getKeyForCompilationSettings(options);
    const host = ts.createCompilerHost(options);
    const parse = host.getSourceFile.bind(host);
    if (since("5.3")) host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
    host.readFile = (path) => outputs.read(path) ?? ts.sys.readFile(path);
    host.fileExists = (path) => ts.sys.fileExists(path) || outputs.read(path) !== undefined;
    host.directoryExists = (path) => ts.sys.directoryExists(path) || outputs.hasFolder(path);
    host.realpath = (path) => outputs.realPath(path);
    host.getSourceFile = (name, parsing, onError) => {
      const format = typeof parsing === "object" ? parsing.impliedNodeFormat : undefined;
      const shared =
        /\/node_modules\/(typescript\/lib|@types)\//.test(name) && !options.preserveSymlinks ? sharedPackages : null;
      const [cache, key] = shared ? [shared, `${settings} ${format} ${name}`] : [sources, name];
      const source = cache.get(key) ?? parse(name, parsing, onError);
      if (source) cache.set(key, source);
      return source;
    };
    return host;
  }

  return {
    sharesDeclarations: true,
    open,
    parseArguments(args) {
      const { options, fileNames, errors } = ts.parseCommandLine(args);
      return errors.length > 0 ? null : { options, fileNames };
    },
    readConfig(path, overrides) {
      const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: () => undefined };
      const result = ts.getParsedCommandLineOfConfigFile(path, overrides, host);
      if (!result) throw new Error(`${path} can't be read.`);
      const config = { ...result, path, errors: errorsOf(ts, ts.getConfigFileParsingDiagnostics(result)) };
      parsed.set(config, result);
      return config;
    },
  };
}

function describe(ts: Api, program: Program, checksDeclarations: boolean): Compilation {
  const options = program.getCompilerOptions();
  const sources = new Map<string, SourceFile>(program.getSourceFiles().map((source) => [source.fileName, source]));
  const sourceOf = (file: string): SourceFile => sources.get(file) as SourceFile;

  function check(files: readonly string[], emit: boolean): CheckResult {
    const general = errorsOf(ts, [
      ...program.getConfigFileParsingDiagnostics(),
      ...program.getOptionsDiagnostics(),
      ...program.getGlobalDiagnostics(),
    ]);
    // As on the command line, every file is checked before any is emitted.
    const checked = files.map(sourceOf).map((source) => {
      const diagnostics = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
      return { source, diagnostics };
    });
    const results = new Map(
      checked.map(({ source, diagnostics }) => {
        const outputs: FileResult["outputs"] = [];
        if (!source.isDeclarationFile) diagnostics.push(...declare(source, emit ? outputs : null));
        return [source.fileName, { errors: errorsOf(ts, diagnostics), outputs }];
      }),
    );
    return { general, files: results };
  }

  function declare(source: SourceFile, outputs: FileResult["outputs"] | null): readonly TypeScript.Diagnostic[] {
    if (outputs) {
      const write = (path: string, text: string): number => outputs.push([path, text]);
      // Forced, so that an old error here doesn't leave the projects that use this one unchecked.
      const emit: ForcedEmit = program.emit.bind(program);
      return emit(source, write, undefined, true, undefined, true).diagnostics;
    }
    const declares = checksDeclarations && (options.declaration || options.composite);
    return declares ? program.getDeclarationDiagnostics(source) : [];
  }

  return {
    files: [...sources.keys()],
    outlineOf: (file) => outlineOf(sourceOf(file), typeReader(ts, program)),
    importsOf(file) {
      if (!program.forEachResolvedModule) return null;
      const source = sourceOf(file);
      // Of two copies of one version of a package, the second stands for the first.
      const imports = source.redirectInfo ? [source.redirectInfo.redirectTarget.fileName] : [];
      program.forEachResolvedModule(({ resolvedModule }) => {
        const name = resolvedModule?.resolvedFileName ?? "";
        // A referenced project's source stands for its declarations.
        imports.push(sources.has(name) || !name ? name : (program.getSourceFile(name)?.fileName ?? name));
      }, source);
      return imports;
    },
    isGlobal(file) {
      const source = sourceOf(file);
      if (file.endsWith(".json")) return false;
      const isUmd = source.isDeclarationFile && source.statements.some(ts.isNamespaceExportDeclaration);
      return !ts.isExternalModule(source) || source.moduleAugmentations?.length !== 0 || isUmd;
    },
    check,
    dispose: () => undefined,
  };
}

function typeReader(ts: Api, program: Program): TypeReader {
  return {
    enums: ts,
    checker: program.getTypeChecker(),
    membersOf: (type) => (type as TypeScript.UnionOrIntersectionType).types,
    aliasOf: (type) => ({ symbol: type.aliasSymbol, typeArguments: type.aliasTypeArguments ?? [] }),
    widens: (literal) => (literal as TypeScript.LiteralType).freshType === literal,
    declarationOf: (symbol) => symbol.declarations?.[0],
  };
}

function errorsOf(ts: Api, diagnostics: readonly TypeScript.Diagnostic[]): CheckerError[] {
  return diagnostics
    .filter(({ category }) => category === ts.DiagnosticCategory.Error)
    .map(({ file, start, code, messageText }) => {
      const place = file && start !== undefined ? file.getLineAndCharacterOfPosition(start) : null;
      return {
        file: file?.fileName ?? null,
        line: place && place.line + 1,
        column: place && place.character + 1,
        code: `TS${code}`,
        message: ts.flattenDiagnosticMessageText(messageText, "\n"),
      };
    });
}
