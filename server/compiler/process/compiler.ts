import type ts from "typescript";
import type { Compilation, ProjectConfig } from "./compilation";
import type { Outputs } from "./outputs";
import type { Partner } from "./partner";

export interface SinceLastCompilation {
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
  open(): (config: ProjectConfig, update: SinceLastCompilation) => Compilation;
}
