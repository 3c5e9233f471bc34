import { isScript } from "../../compiler/syntax/nodes";
import {
  byGlob,
  byIgnoreRule,
  newlyExcluded,
  newlySet,
  noLongerIncluded,
  type Comparison,
  type Loosening,
} from "./comparison";
import { missingFrom, named, type Setting } from "./settings";

interface Rule {
  name: string;
  scope: string;
  /** 0 is off, 1 warns, 2 fails. */
  level: number;
  line: number;
}

const LEVELS: Record<string, number> = {
  off: 0,
  allow: 0,
  "0": 0,
  info: 1,
  warn: 1,
  "1": 1,
  error: 2,
  deny: 2,
  on: 2,
  "2": 2,
};
const LEVEL_WORDS = ["off", "a warning", "an error"];
const PRESET_STRENGTHS = [/base/i, /recommended/i, /strict/i, /\ball\b/i];

/** ESLint in both its formats, oxlint and Biome. */
export function compareLinter(comparison: Comparison): Loosening[] {
  const code = { ...comparison, files: comparison.files.filter(isScript) };
  return [
    ...loosenedRules(comparison),
    ...droppedPresets(comparison),
    ...newlySet(comparison, /(^|\.)linter\.(enabled|rules\.(\w+\.)?recommended)$/, /^false$/),
    ...newlyExcluded(code, /^ignores$/, byGlob),
    ...newlyExcluded(code, /^(ignorePatterns|(files|linter)\.ignore)$/, byIgnoreRule),
    ...noLongerIncluded(code, /^files\.includes?$/, byGlob, () => true),
    ...noLongerIncluded(code, /^linter\.includes?$/, byGlob, () => true),
  ];
}

function loosenedRules({ before, after, files }: Comparison): Loosening[] {
  const old = rulesIn(before);
  const now = rulesIn(after);
  const reach = ({ scope }: Rule): string[] => {
    const matchers = scope ? scope.split(", ").map(byIgnoreRule) : [() => true];
    return files.filter((file) => isScript(file) && matchers.some((matches) => matches(file)));
  };
  const hasPresets = presetsIn(before).length > 0 || before.some(({ keys }) => keys[0] === "linter");

  return [...new Set([...old, ...now].map(({ name }) => name))].flatMap((name): Loosening[] => {
    const [was = [], is = []] = [old, now].map((rules) => rules.filter((rule) => rule.name === name));
    const summary = (rules: Rule[]): string => JSON.stringify(rules.map(({ scope, level }) => [scope, level]));
    if (summary(was) === summary(is)) return [];
    // For each file, the last entry that reaches it wins.
    const byFile = (rules: Rule[]): Map<string, Rule> =>
      new Map(rules.flatMap((rule) => reach(rule).map((file) => [file, rule])));
    const then = byFile(was);
    const current = byFile(is);
    for (const file of new Set([...then.keys(), ...current.keys()])) {
      const from = then.get(file);
      const to = current.get(file);
      if (!to && from && from.level > 0)
        return [{ line: null, message: `The rule ${name} is no longer set${is.length > 0 ? ` for ${file}` : ""}.` }];
      // A rule that the file didn't name may have been an error through a preset.
      if (to && to.level < (from?.level ?? (hasPresets ? 2 : 1))) {
        const change = `${LEVEL_WORDS[to.level]}${to.scope && ` for ${to.scope}`}${from ? `; it was ${LEVEL_WORDS[from.level]}` : ", whatever the presets say"}`;
        return [{ line: to.line, message: `The rule ${name} is now ${change}.` }];
      }
    }
    return [];
  });
}

function rulesIn(settings: Setting[]): Rule[] {
  return settings.flatMap(({ keys, value, scope, line, position }) => {
    const start = keys.findIndex((key) => key === "rules" || key === "categories");
    const path = keys.slice(start + 1).filter((key) => key !== "level");
    // Biome groups its rules. Anything deeper is a rule's option.
    const depth = keys.includes("linter") ? 2 : 1;
    const level = Object.hasOwn(LEVELS, value) ? LEVELS[value] : undefined;
    if (start === -1 || path.length === 0 || path.length > depth || level === undefined) return [];
    // In `["error", 2]`, the 2 is an option.
    return position > 0 ? [] : [{ name: path.join("/"), scope, level, line }];
  });
}

function presetsIn(settings: Setting[]): Setting[] {
  const wrappers =
    /^(defineConfig|globalIgnores|\w+\.(config|extends)|includeIgnoreFile|[\w.]*(resolve|join|fileURLToPath))\(\)$|prettier|gitignore/i;
  return named(settings, /^(|(overrides\.)?extends|rules)$/).filter(({ value }) => !wrappers.test(value));
}

function droppedPresets({ before, after }: Comparison): Loosening[] {
  const strength = ({ value }: Setting): number => {
    const rank = PRESET_STRENGTHS.findLastIndex((pattern) => pattern.test(value));
    return (rank === -1 ? 1 : rank) + (/type-?check/i.test(value) ? 0.5 : 0);
  };
  const [old, now] = [before, after].map((settings) => presetsIn(settings).map((preset) => ({ ...preset, name: "" })));
  const gained = missingFrom(old ?? [], now ?? []);
  return missingFrom(now ?? [], old ?? [])
    .filter((lost) => !gained.some((preset) => strength(preset) >= strength(lost)))
    .map(({ value }) => ({ line: gained[0]?.line ?? null, message: `The preset ${value} is no longer used.` }));
}
