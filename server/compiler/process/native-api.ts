import type ts from "typescript";
import type { TypeReader } from "./return-types";

// The part of "typescript/sync" that is used. Holdpoint itself is built with TypeScript 6, which has no such module.

export interface NativeModule extends Omit<TypeReader["enums"], "SyntaxKind"> {
  API: new (options: { cwd: string }) => NativeApi;
  DiagnosticCategory: { Error: number };
  flattenDiagnosticMessage(diagnostic: NativeDiagnostic, newLine: string): string;
}

interface NativeApi {
  parseCommandLine(args: readonly string[]): NativeConfig;
  parseConfigFile(path: string): NativeConfig;
  createSnapshot(request: {
    fileNotifications: { invalidateAll: boolean };
    createPrograms: [{ rootFiles: readonly string[]; compilerOptions: ts.CompilerOptions }];
  }): NativeSnapshot;
}

interface NativeConfig {
  fileNames: string[];
  options: ts.CompilerOptions;
  projectReferences?: ts.ProjectReference[];
  errors: NativeDiagnostic[];
}

export interface NativeSnapshot {
  operation: { createdPrograms: [NativeProgram] };
  update(request: { fileNotifications: { changed: readonly string[] }; ensurePrograms: true }): NativeSnapshot;
  getProject(id: string): { program: NativeProgram; checker: ts.TypeChecker };
  dispose(): void;
}

export interface NativeProgram {
  id: string;
  getSourceFileNames(): string[];
  getSourceFile(file: string): ts.SourceFile;
  getProgramDiagnostics(): NativeDiagnostic[];
  getGlobalDiagnostics(): NativeDiagnostic[];
  getSyntacticDiagnostics(files?: readonly string[]): NativeDiagnostic[];
  getSemanticDiagnostics(files?: readonly string[]): NativeDiagnostic[];
  getDeclarationDiagnostics(files?: readonly string[]): NativeDiagnostic[];
}

/** Where the JavaScript API has properties, this one has methods. */
export interface NativeType extends ts.Type {
  id: number;
  getTypes(): ts.Type[];
  getAliasSymbol(): ts.Symbol | undefined;
  getAliasTypeArguments(): ts.Type[];
  getFreshType(): NativeType | undefined;
}

export interface NativeSymbol {
  declarations: { resolve(): ts.Node | undefined }[];
}

export interface NativeDiagnostic {
  fileName?: string;
  /** From 0, in UTF-16 units. */
  startPosition?: { line: number; character: number };
  code: number;
  category: number;
}
