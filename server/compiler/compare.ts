import type { Diagnostic } from "../core/model/verdict";

export interface DiagnosticChanges {
  introduced: Diagnostic[];
  fixed: Diagnostic[];
  /** These have their places in the candidate. */
  preexisting: Diagnostic[];
}

// The compiler numbers its errors by where they were first needed, so the parser's share 1xxx with some of the checker's.
const NOT_SYNTAX =
  /^TS1(064|192|202|203|205|23[89]|24[01]|259|270|286|287|29\d|32[03]|34[35]|36[012]|37[158]|470|479|48[45]|54[123])$/;
const SYNTAX = /^TS(1\d{3}|1700[28]|1701[45]|2657|2809)$/;
const CONFIG = /^TS(2318|2688|5(0[0-689]\d|1\d\d)|60(46|53|59)|6202|630[4-7]|6310|1800[023])$/;

/** Whether this is a fault of syntax or of the configuration. On the command line, one of those hides type errors. */
export function isSyntaxOrConfig({ code, file }: Pick<Diagnostic, "code" | "file">): boolean {
  if (file === null || /[tj]sconfig[^/]*\.json$/.test(file)) return true;
  return (CONFIG.test(code) && code !== "TS5097") || (SYNTAX.test(code) && !NOT_SYNTAX.test(code));
}

/**
 * Pairs each error of the candidate with at most one of the base. Line numbers play no part: an error is the same if
 * its code and its source line are. So one on a line that was rewritten, and not just reformatted, is introduced.
 */
export function compareDiagnostics(
  base: readonly Diagnostic[],
  candidate: readonly Diagnostic[],
  changedFiles: readonly { path: string; oldPath: string }[] = [],
): DiagnosticChanges {
  const renamed = new Map(changedFiles.map(({ oldPath, path }) => [oldPath, path]));
  const unpaired = new Map(base.map((error) => [error, traitsOf(error, renamed.get(error.file ?? "") ?? error.file)]));
  const introduced = new Map(candidate.map((error) => [error, traitsOf(error, error.file)]));

  for (const { key, fits } of PAIRINGS) {
    const waiting = new Map<string, [Diagnostic, Traits][]>();
    for (const entry of unpaired) {
      const group = waiting.get(key(entry[1])) ?? [];
      waiting.set(key(entry[1]), group);
      group.push(entry);
    }
    for (const [error, traits] of introduced) {
      const group = waiting.get(key(traits)) ?? [];
      const index = group.findIndex(([, old]) => fits?.(old, traits) ?? true);
      for (const [old] of index === -1 ? [] : group.splice(index, 1)) {
        unpaired.delete(old);
        introduced.delete(error);
      }
    }
  }
  return {
    introduced: [...introduced.keys()],
    fixed: [...unpaired.keys()],
    preexisting: candidate.filter((error) => !introduced.has(error)),
  };
}

interface Traits {
  file: string | null;
  code: string;
  line: string;
  message: string;
}

function traitsOf({ code, context, message }: Diagnostic, file: string | null): Traits {
  // The order of a union's members, and how much is explained below the first line, depend on what was checked before.
  const words = (message.split("\n")[0]?.match(/[\p{L}\p{N}_$]+/gu) ?? []).sort();
  return { file, code, line: context.replace(/\s\/\/.*|[\s;,]/g, "").replaceAll("'", '"'), message: words.join(" ") };
}

/** Surest first. */
const PAIRINGS: { key: (traits: Traits) => string; fits?: (old: Traits, now: Traits) => boolean }[] = [
  { key: ({ file, code, line, message }) => [file, code, line, message].join("\0") },
  // A type or a file that the message names was renamed.
  { key: ({ file, code, line }) => [file, code, line].join("\0"), fits: ({ line }) => line !== "" },
  // A formatter split the line, or joined it to others.
  {
    key: ({ file, code, message }) => [file, code, message].join("\0"),
    fits: (old, now) =>
      old.line !== "" && now.line !== "" && (old.line.includes(now.line) || now.line.includes(old.line)),
  },
  // The code moved to another file.
  { key: ({ code, line, message }) => [code, line, message].join("\0") },
];
