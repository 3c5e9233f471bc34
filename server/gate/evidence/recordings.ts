import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { allGeneratedPositionsFor, FlattenMap, GREATEST_LOWER_BOUND, type TraceMap } from "@jridgewell/trace-mapping";
import { z } from "zod";
import { MOST } from "../../core/base/size-limits";
import type { WorkspaceFiles } from "../../workspace/files";
import type { ChangedCode } from "./changed-code";
import type { Point, Position } from "./code-lines";

// What reporters/coverage.cjs writes from inside a test runner, and which changed lines that shows to have run.

/** A start, an end, and how often the code between them ran. Of ranges that nest, the innermost holds. */
const Range = z.tuple([z.int(), z.int(), z.number()]);
export type Range = z.infer<typeof Range>;

/** What ran during one test or, with no name, outside the tests. For each script it has the ranges of each function. */
const Take = z.object({ test: z.string().nullable(), scripts: z.record(z.string(), z.array(z.array(Range))) });

/** `lostProgram`: a Node program that the file started was killed or still ran, and so left no coverage. */
const Recording = z.object({ file: z.string(), takes: z.array(Take), lostProgram: z.boolean() });
export type Recording = z.infer<typeof Recording>;

/** Code as V8 got it, which a compiler has usually made from the source. */
const Script = z.object({
  path: z.string(),
  length: z.int(),
  lineLengths: z.array(z.int()).nullable(),
  /** How far a runner's wrapper has pushed the first line. */
  indent: z.int(),
  map: z.object({ url: z.string(), text: z.string() }).nullable(),
});
type Script = z.infer<typeof Script>;

export interface Recorded {
  recordings: Recording[];
  scripts: Map<string, Script>;
}

/** The tests can write in the channel too, so whatever doesn't parse is passed over. Its test file then gave no coverage. */
export function readRecorded(channel: WorkspaceFiles): Recorded {
  const read = <T>(prefix: string, schema: z.ZodType<T>): [string, T][] =>
    channel.list(".").flatMap(({ name }): [string, T][] => {
      try {
        return name.startsWith(prefix) ? [[name, schema.parse(JSON.parse(channel.readText(name) ?? ""))]] : [];
      } catch {
        return [];
      }
    });
  return {
    recordings: read("recording-", Recording).map(([, recording]) => recording),
    scripts: new Map(read("script-", Script)),
  };
}

/** Where one changed file's lines are in one script. */
export interface Placement {
  code: ChangedCode;
  /** The script is a build's output, and not made from the file as the tests run. */
  isBuilt: boolean;
  /** By line. Null if the script is that file's, but nothing says where its lines went. */
  offsets: Map<number, number[]> | null;
}

export function placementsIn(script: Script, files: readonly ChangedCode[], root: string): Placement[] {
  const map = script.map && parseMap(script.map);
  return files.flatMap((code): Placement[] => {
    const path = `${root}/${code.path}`;
    const isBuilt = script.path !== path;
    const source = map?.resolvedSources.find((url) => (isBuilt ? pathOf(url) === path : isNamedLike(url, path)));
    if (isBuilt && !source) return [];
    const locate = map && source ? byMap(map, source, script) : isUnchanged(script, code) ? byText(code) : null;
    const offsetsOf = (point: Point): number[] =>
      point.map((each) => locate?.(each) ?? []).find((some) => some.length > 0) ?? [];
    const offsets = new Map([...code.lines].map(([line, points]) => [line, points.flatMap(offsetsOf)]));
    return [{ code, isBuilt, offsets: locate && offsets }];
  });
}

/** Whether a script was made by a build, from files that nothing names. */
export function hidesItsSources({ path, map }: Script, isTracked: (path: string) => boolean): boolean {
  const sources = (map && parseMap(map)?.resolvedSources) ?? [];
  // A runner that compiles the build's output once more maps it to itself.
  return (
    !isTracked(path.replace(/\?.*/, "")) && sources.every((url) => isNamedLike(url, path) && !isTracked(pathOf(url)))
  );
}

function parseMap({ url, text }: { url: string; text: string }): TraceMap | null {
  try {
    return FlattenMap(text, url);
  } catch {
    return null;
  }
}

const pathOf = (url: string): string => (url.startsWith("file:///") ? fileURLToPath(url) : url);

/** Runners disagree on which folder a source is named from. */
const isNamedLike = (url: string, path: string): boolean =>
  [url, pathOf(url)].some((name) => basename(name) === basename(path));

/** Node runs JavaScript as it is, and TypeScript with spaces for its types and the file's address added at the end. */
function isUnchanged({ path, length, map }: Script, { text }: ChangedCode): boolean {
  const added = length - text.length;
  const addresses = [path, encodeURI(`file://${path}`)].map((address) => `\n\n//# sourceURL=${address}`.length);
  return !map && [0, 1, ...addresses].includes(added);
}

function byText({ source }: ChangedCode): (position: Position) => number[] {
  return ({ line, column }) => [source.getPositionOfLineAndCharacter(line - 1, column)];
}

function byMap(map: TraceMap, source: string, script: Script): ((position: Position) => number[]) | null {
  if (!script.lineLengths) return null;
  const starts = [script.indent];
  let total = 0;
  for (const length of script.lineLengths) starts.push((total += length + 1));
  return ({ line, column }) => {
    const from = allGeneratedPositionsFor(map, { source, line, column });
    const found =
      from.length > 0 ? from : allGeneratedPositionsFor(map, { source, line, column, bias: GREATEST_LOWER_BOUND });
    return withoutMargins(found).map((position) => (starts[position.line - 1] ?? 0) + position.column);
  };
}

/** esbuild maps each line's margin to the last piece of the line above, though the margin may run when that piece doesn't. */
function withoutMargins(found: Position[]): Position[] {
  const first = found.reduce((least, { line }) => Math.min(least, line), Infinity);
  const margins = new Set(found.filter(({ line, column }) => column === 0 && line > first).map(({ line }) => line));
  return found.filter(({ line }) => !margins.has(line));
}

/** Every function of a script that any take has named, as a range that has not run. */
export function functionsOf(key: string, recordings: readonly Recording[]): Range[] {
  const all = recordings.flatMap(({ takes }) => takes.flatMap(({ scripts }) => scripts[key] ?? []));
  const extents = all.flatMap(([whole]): [string, Range][] =>
    whole ? [[`${whole[0]} ${whole[1]}`, [whole[0], whole[1], 0]]] : [],
  );
  return [...new Map(extents).values()];
}

/** A take leaves out the functions that didn't run in it, so `known` supplies those. */
export function linesRun(offsets: Map<number, number[]>, functions: Range[][], known: readonly Range[]): number[] {
  // Of two ranges of one length, the later wins: a take's own over a known one, and a function over a script that it fills.
  const ranges = [...known, ...functions.flat()].sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
  const end = ranges.reduce((most, range) => Math.max(most, range[1]), 0);
  const hasRun = new Uint8Array(Math.min(end, MOST.fileBytes));
  for (const [start, end, count] of ranges) hasRun.fill(Number(count > 0), start, end);
  return [...offsets].filter(([, some]) => some.some((offset) => hasRun[offset] === 1)).map(([line]) => line);
}
