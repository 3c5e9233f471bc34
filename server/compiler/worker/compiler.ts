import type ts from "typescript";
import type { CheckerError } from "../report";
import type { Outputs } from "./outputs";
import type { Partner } from "./partner";

/** A tsconfig, as the repository's compiler reads it. */
export interface ProjectConfig {
  path: string;
  fileNames: readonly string[];
  options: ts.CompilerOptions;
  projectReferences?: readonly ts.ProjectReference[];
  errors: CheckerError[];
}

/** One program at one moment. Files go by the absolute names that the compiler gives them. */
export interface Compilation {
  files: readonly string[];
  /** Equal for two texts of a file that no other file can tell apart. */
  outlineOf(file: string): string;
  /** Null if the compiler doesn't say. */
  importsOf(file: string): string[] | null;
  /** Whether it can affect files that don't import it. */
  isGlobal(file: string): boolean;
  /** With `emit`, also the declarations that projects which refer to this one read. */
  check(files: readonly string[], emit: boolean): CheckResult;
  dispose(): void;
}

export interface CheckResult {
  /** The errors that are not in any one file. Null if only a check of all files could tell. */
  general: CheckerError[] | null;
  files: Map<string, FileResult>;
}

export interface FileResult {
  errors: CheckerError[];
  /** Text by path. */
  outputs: [string, string][];
}

export interface Update {
  /** A compilation of the same files with the same settings, whose resolved imports therefore still hold. */
  previous: Compilation | null;
  /** The files of `previous` whose text has changed. */
  changed: readonly string[];
  outputs: Outputs;
}

/** What differs between the compilers written in JavaScript (up to 6) and the native one (7). */
export interface Compiler {
  /** Whether one project can read another's declarations without their being written. */
  sharesDeclarations: boolean;
  /** Takes a share of a long quick check. */
  partner?: Partner;
  /** Null if the arguments are wrong. */
  parseArguments(args: readonly string[]): { options: ts.CompilerOptions; fileNames: readonly string[] } | null;
  readConfig(path: string, overrides: ts.CompilerOptions): ProjectConfig;
  /** A function that compiles one project, again and again, for as long as its settings stay the same. */
  open(): (config: ProjectConfig, update: Update) => Compilation;
}
