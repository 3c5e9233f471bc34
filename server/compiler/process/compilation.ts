import type ts from "typescript";
import type { CheckerError } from "../report";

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
