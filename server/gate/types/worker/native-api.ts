import type ts from "typescript";

// The part of "typescript/sync" that is used. Holdpoint itself is built with TypeScript 6, which has no such module.

export interface NativeModule {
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
  getProgram(id: string): NativeProgram;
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

export interface NativeDiagnostic {
  fileName?: string;
  /** From 0, in UTF-16 units. */
  startPosition?: { line: number; character: number };
  code: number;
  category: number;
}
