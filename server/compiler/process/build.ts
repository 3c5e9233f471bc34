import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type ts from "typescript";
import type { CompilerAnswer, CompilerCommand } from "../protocol";
import type { ProjectConfig } from "./compilation";
import type { Compiler } from "./compiler";
import type { Scan } from "./disk";
import type { Outputs } from "./outputs";
import { CompiledProject } from "./project";

const BUILD_FLAGS = /^(-b|--build|-v|--verbose|-f|--force|--stopBuildOnErrors)$/;
/** With these flags, the command line does something other than check a project. */
const NOT_A_CHECK = ["help", "version", "init", "showConfig", "listFilesOnly", "all", "ignoreConfig"];

/** A request that only the real command line can answer as it should. */
class NeedsCommandLine extends Error {}

/** What the commands of one request share. */
export interface Pass {
  scan: Scan;
  outputs: Outputs;
  quick: boolean;
  /** The projects checked so far: in a workspace, many commands lead to the same library. */
  done: Set<string>;
}

interface Plan {
  inputs: string;
  /** Each project comes after those that it refers to. */
  configs: ProjectConfig[];
  /** The projects whose files the command line would write. */
  written: ProjectConfig[];
  settings: string;
}

/** One `tsc` command. Its references are always followed, because leaving them unbuilt would hide errors. */
export class Build {
  private plan: Plan | null = null;
  private readonly projects = new Map<string, CompiledProject>();

  constructor(
    private readonly compiler: Compiler,
    private readonly command: CompilerCommand,
    /** Whether another command comes after this one, and may read what it writes. */
    private readonly isFollowed: boolean,
  ) {}

  /** Null if the command has to be run instead. */
  async check({ scan, outputs, quick, done }: Pass, afterEachProject: () => void): Promise<CompilerAnswer | null> {
    // Relative paths in flags, and in some messages, are taken from here.
    if (!existsSync(this.command.cwd)) return null;
    process.chdir(this.command.cwd);
    const plan = this.planFor(scan);
    if (!plan) return null;

    const declaring = plan.written.filter(({ options }) => options.declaration || options.composite);
    const read = new Set([
      ...plan.configs.filter(hasSources).flatMap(referencesOf),
      ...(this.isFollowed ? declaring.map(({ path }) => path) : []),
    ]);
    if (read.size > 0 && !this.compiler.sharesDeclarations) return null;
    const checkProject = async (config: ProjectConfig): Promise<Omit<CompilerAnswer, "writes">> => {
      if (!hasSources(config)) return { errors: config.errors, files: [] };
      const key = JSON.stringify([this.command.compiler, config.path, config.options, read.has(config.path)]);
      if (done.has(key)) return { errors: [], files: [] };
      done.add(key);
      const project = this.projects.get(key) ?? new CompiledProject(this.compiler, read.has(config.path));
      this.projects.set(key, project);
      await project.update(config, scan, outputs, quick);
      afterEachProject();
      const files = config.options.noCheck ? [] : project.files.filter((file) => !outputs.files.has(file));
      return { errors: project.errors, files };
    };
    const results = [];
    for (const config of plan.configs) results.push(await checkProject(config));
    return {
      errors: results.flatMap(({ errors }) => errors),
      files: results.flatMap(({ files }) => files),
      writes: plan.written.length > 0,
    };
  }

  release(): void {
    for (const project of this.projects.values()) project.release();
  }

  private planFor(scan: Scan): Plan | null {
    const inputs = scan.layout + scan.otherFiles;
    if (this.plan?.inputs === inputs) return this.plan;
    let projects: Pick<Plan, "configs" | "written">;
    try {
      projects = this.readConfigs();
    } catch (error) {
      if (error instanceof NeedsCommandLine) return null;
      throw error;
    }
    const settings = JSON.stringify([
      scan.manifests,
      projects.configs.map((each) => [each.path, each.options, each.errors, referencesOf(each), hasSources(each)]),
    ]);
    if (settings !== this.plan?.settings) {
      this.release();
      this.projects.clear();
    }
    return (this.plan = { inputs, ...projects, settings });
  }

  private readConfigs(): Pick<Plan, "configs" | "written"> {
    const { args } = this.command;
    const builds = /^(-b|--build)$/.test(args[0] ?? "");
    const parsed = this.compiler.parseArguments(args.filter((arg) => !builds || !BUILD_FLAGS.test(arg)));
    if (!parsed || NOT_A_CHECK.some((name) => parsed.options[name])) throw new NeedsCommandLine();
    if (!builds && parsed.fileNames.length > 0) throw new NeedsCommandLine();
    const { project = ".", ...flags } = parsed.options;
    for (const name of ["outDir", "rootDir", "declarationDir", "baseUrl", "tsBuildInfoFile"] as const) {
      if (flags[name]) flags[name] = resolve(flags[name]);
    }

    const done = new Map<string, ProjectConfig>();
    const visit = (path: string, overrides: ts.CompilerOptions, referrers: string[]): void => {
      if (done.has(path)) return;
      if (referrers.includes(path) || !existsSync(path)) throw new NeedsCommandLine();
      const config = this.compiler.readConfig(path, overrides);
      const references = referencesOf(config);
      if (config.options.outFile && referrers.length > 0) throw new NeedsCommandLine();
      // A config that only lists projects passes its flags on: they would otherwise apply to nothing.
      const passed = builds || !hasSources(config) ? { ...overrides } : {};
      delete passed.noEmit;
      for (const reference of references) visit(reference, passed, [...referrers, path]);
      done.set(path, config);
    };
    for (const path of parsed.fileNames.length > 0 ? parsed.fileNames : [project])
      visit(configAt(resolve(path)), flags, []);
    const configs = [...done.values()];
    const compiled = flags.noEmit ? [] : builds ? configs : configs.slice(-1);
    return { configs, written: compiled.filter((config) => hasSources(config) && !config.options.noEmit) };
  }
}

function configAt(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, "tsconfig.json") : path;
}

function referencesOf({ projectReferences = [] }: ProjectConfig): string[] {
  return projectReferences.map(({ path }) => configAt(path));
}

function hasSources({ fileNames }: ProjectConfig): boolean {
  return fileNames.length > 0;
}
