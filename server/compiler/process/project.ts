import type { CheckerError } from "../report";
import type { Compilation, FileResult, ProjectConfig } from "./compilation";
import type { Compiler } from "./compiler";
import { hash, type Scan } from "./disk";
import type { Outputs } from "./outputs";

/** Circularities and limits on depth: whether and where these appear depends on what was checked first. */
const ORDER_SENSITIVE = /^TS(2303|231[03]|2321|2456|250[26]|2577|2589|2590|2615|2716|2859|4109|4110|702[234])$/;

/** With fewer files to check, a partner would seldom have read the program before the check is over. */
const FILES_WORTH_SHARING = 100;

interface CheckedFile extends FileResult {
  realPath: string;
  version: string | undefined;
  imports: string[] | null;
  isGlobal: boolean;
}

/**
 * One project with fixed settings. It keeps each file's errors. A quick update checks again the files that a change can
 * reach. That is not quite all that can differ: up to version 6 the compiler orders a union's members by when it first
 * met them, in any file, and a type can observe that order. So a full update has a new checker take every file in turn.
 */
export class CompiledProject {
  private readonly compile: ReturnType<Compiler["open"]>;
  private compilation: Compilation | null = null;
  private layout: string | null = null;
  /** Whether one checker gave all the errors, as on the command line. */
  private isExact = false;
  private generalErrors: CheckerError[] = [];
  private checked = new Map<string, CheckedFile>();

  constructor(
    private readonly compiler: Compiler,
    /** Whether another project refers to this one, and so reads its declarations. */
    private readonly emits: boolean,
  ) {
    this.compile = compiler.open();
  }

  get errors(): CheckerError[] {
    return [...this.generalErrors, ...[...this.checked.values()].flatMap(({ errors }) => errors)];
  }

  get files(): string[] {
    return [...this.checked.keys()];
  }

  /** Brings the errors up to date, and adds this project's declarations to `outputs`. */
  async update(config: ProjectConfig, scan: Scan, outputs: Outputs, quick: boolean): Promise<void> {
    const layout = scan.layout + hash([...config.fileNames, ...outputs.files.keys()].join("\0"));
    const versionOf = (realPath: string): string | undefined =>
      outputs.files.get(realPath) ?? scan.versions.get(realPath);
    const sameLayout = layout === this.layout;
    const realPathOf = (file: string): string =>
      (sameLayout && this.checked.get(file)?.realPath) || outputs.realPath(file);
    const changed = this.files.filter((file) => versionOf(realPathOf(file)) !== this.checked.get(file)?.version);

    if (!sameLayout || changed.length > 0 || !(quick || this.isExact)) {
      const compilation = this.compile(config, { previous: sameLayout ? this.compilation : null, changed, outputs });
      const now = new Map<string, CheckedFile>();
      for (const file of compilation.files) {
        const realPath = realPathOf(file);
        const { errors = [], outputs: emitted = [] } = this.checked.get(file) ?? {};
        const traits = { imports: compilation.importsOf(file), isGlobal: compilation.isGlobal(file) };
        now.set(file, { realPath, version: versionOf(realPath), errors, outputs: emitted, ...traits });
      }
      const isQuick = quick && this.canCheckInPart();
      const stale = isQuick ? this.staleFiles(compilation, now, changed, sameLayout) : compilation.files;
      // Release the old checker before the new one grows, so that two are never held at once.
      this.release();
      const partner = isQuick && stale.length >= FILES_WORTH_SHARING ? this.compiler.partner : undefined;
      let results = compilation.check(partner ? [] : stale, this.emits);
      if (partner) {
        const versions = new Map([...now].map(([file, { version }]) => [file, version]));
        const shared = {
          identity: this,
          config: plain(config),
          layout,
          versions,
          outputs: outputs.files,
          emit: this.emits,
        };
        const checkHere = (file: string): FileResult =>
          compilation.check([file], this.emits).files.get(file) as FileResult;
        results.files = await partner.checkTogether(shared, stale, checkHere);
      }
      this.isExact = !isQuick;
      if (isQuick && [...results.files.values()].some(dependsOnOrder)) {
        // Only a checker that has seen nothing yet takes the files in the order that the command line does.
        const fresh = this.compile(config, { previous: null, changed: [], outputs });
        results = fresh.check(fresh.files, this.emits);
        fresh.dispose();
        this.isExact = true;
      }
      for (const [file, record] of now) Object.assign(record, results.files.get(file));
      this.generalErrors = results.general ?? this.generalErrors;
      this.compilation = compilation;
      this.checked = now;
      this.layout = layout;
    }
    for (const file of this.checked.values()) for (const [path, text] of file.outputs) outputs.add(path, text);
  }

  /** Gives back most of the memory. The errors stay, but the next edit will count as one that importers can see. */
  release(): void {
    this.compilation?.dispose();
    this.compilation = null;
  }

  private canCheckInPart(): boolean {
    const lacksGlobalType = this.generalErrors.some(({ code }) => code === "TS2318");
    return this.checked.size > 0 && !lacksGlobalType && ![...this.checked.values()].some(dependsOnOrder);
  }

  /** The files whose errors may have changed, in the compiler's order. */
  private staleFiles(
    compilation: Compilation,
    now: Map<string, CheckedFile>,
    changed: string[],
    sameLayout: boolean,
  ): string[] {
    const before = this.checked;
    const everything = [...now.keys()];
    const globals = (files: Map<string, CheckedFile>): string =>
      [...files].flatMap(([file, { isGlobal }]) => (isGlobal ? [file] : [])).join("\0");
    const knowsImports = [...now.values()].every(({ imports }) => imports !== null);
    if (globals(before) !== globals(now)) return everything;
    if (!knowsImports && !sameLayout) return everything;

    const edited = new Set(changed.filter((file) => now.has(file)));
    const reached = new Set(
      everything.filter((file) => {
        const last = before.get(file);
        if (!last || last.imports?.join("\0") !== now.get(file)?.imports?.join("\0")) return true;
        return edited.has(file) && this.compilation?.outlineOf(file) !== compilation.outlineOf(file);
      }),
    );
    if (reached.size > 0) {
      if (!knowsImports) return everything;
      const importers = new Map<string, string[]>(everything.map((file) => [file, []]));
      for (const [file, { imports }] of now) for (const imported of imports ?? []) importers.get(imported)?.push(file);
      for (const file of reached) {
        if (now.get(file)?.isGlobal) return everything;
        for (const importer of importers.get(file) ?? []) reached.add(importer);
      }
    }
    // The message about an import that fails depends on which other files exist.
    const mayBeReworded = (file: string): boolean => !sameLayout && now.get(file)?.errors.length !== 0;
    return everything.filter((file) => reached.has(file) || edited.has(file) || mayBeReworded(file));
  }
}

/** Without the compiler's own additions, which can't be sent to another process. */
function plain({ path, fileNames, options, projectReferences }: ProjectConfig): ProjectConfig {
  return { path, fileNames, options, projectReferences, errors: [] };
}

function dependsOnOrder({ errors }: FileResult): boolean {
  // An error with no place, such as a missing global type, is given only for the first file that runs into it.
  return errors.some(({ code, file }) => file === null || ORDER_SENSITIVE.test(code));
}
