import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type ts from "typescript";
import type { CheckerError } from "../report";
import type { Compiler, ProjectConfig } from "./compiler";
import type { Scan } from "./disk";
import { Outputs } from "./outputs";
import { Project } from "./project";

const BUILD_FLAGS = /^(-b|--build|-v|--verbose|-f|--force|--stopBuildOnErrors)$/;
/** With these, the command line does something other than check a project. */
const NOT_A_CHECK = ["help", "version", "init", "showConfig", "listFilesOnly", "all", "ignoreConfig"];

/** A request that only the real command line can answer as it should. */
class NeedsCommandLine extends Error {}

interface Plan {
  layout: string;
  /** Each after those that it refers to. */
  configs: ProjectConfig[];
  settings: string;
}

/** One `tsc` command. Its references are always followed, because leaving them unbuilt would hide errors. */
export class Build {
  private plan: Plan | null = null;
  readonly projects = new Map<string, Project>();

  constructor(
    private readonly compiler: Compiler,
    private readonly cwd: string,
    private readonly args: readonly string[],
  ) {}

  /** Null if the command has to be run instead. */
  check(scan: Scan, afterEachProject: () => void): { errors: CheckerError[]; files: string[] } | null {
    // Relative paths in flags, and in some messages, are taken from here.
    if (!existsSync(this.cwd)) return null;
    process.chdir(this.cwd);
    const configs = this.configs(scan);
    if (!configs) return null;

    const referenced = new Set(configs.filter(hasSources).flatMap(referencesOf));
    const outputs = new Outputs();
    const results = configs.map((config) => {
      if (!hasSources(config)) return { errors: config.errors, files: [] };
      const project = this.projects.get(config.path) ?? new Project(this.compiler, referenced.has(config.path));
      this.projects.set(config.path, project);
      project.update(config, scan, outputs);
      afterEachProject();
      const files = config.options.noCheck ? [] : project.files.filter((file) => !outputs.files.has(file));
      return { errors: project.errors, files };
    });
    return { errors: results.flatMap(({ errors }) => errors), files: results.flatMap(({ files }) => files) };
  }

  private configs(scan: Scan): ProjectConfig[] | null {
    if (this.plan?.layout === scan.layout) return this.plan.configs;
    let configs: ProjectConfig[];
    try {
      configs = this.readConfigs();
    } catch (error) {
      if (error instanceof NeedsCommandLine) return null;
      throw error;
    }
    const settings = JSON.stringify([
      scan.manifests,
      configs.map((each) => [each.path, each.options, referencesOf(each), hasSources(each)]),
    ]);
    if (settings !== this.plan?.settings) {
      for (const project of this.projects.values()) project.release();
      this.projects.clear();
    }
    this.plan = { layout: scan.layout, configs, settings };
    return configs;
  }

  private readConfigs(): ProjectConfig[] {
    const builds = /^(-b|--build)$/.test(this.args[0] ?? "");
    const parsed = this.compiler.parseArguments(this.args.filter((arg) => !builds || !BUILD_FLAGS.test(arg)));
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
      if (references.length > 0 && hasSources(config) && !this.compiler.buildsReferences) throw new NeedsCommandLine();
      if (config.options.outFile && referrers.length > 0) throw new NeedsCommandLine();
      // A config that only lists projects passes its flags on: they would otherwise apply to nothing.
      const passed = builds || !hasSources(config) ? { ...overrides } : {};
      delete passed.noEmit;
      for (const reference of references) visit(reference, passed, [...referrers, path]);
      done.set(path, config);
    };
    for (const path of parsed.fileNames.length > 0 ? parsed.fileNames : [project])
      visit(configAt(resolve(path)), flags, []);
    return [...done.values()];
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
