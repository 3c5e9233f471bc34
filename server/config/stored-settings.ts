import { availableParallelism } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { AgentName } from "../core/model/agent-name";
import { Effort } from "../core/model/conversation";
import { ModelName, Provider, Routes } from "../core/model/model-name";
import { originOf } from "../core/model/server-key";
import { SMALLEST_CONTEXT } from "../core/run/builtin/context-budget";
import { readJsonFile, writeJsonFile } from "../system/json-file";

export const ServerUrl = z.url({
  protocol: /^https?$/,
  error: "The server's address must be a URL that ends in /v1, such as http://localhost:11434/v1.",
});

const Rate = z.number("A price must be a number.").min(0, "A price can't be below 0.");

/** Dollars for a million tokens. */
export const Price = z.object({ input: Rate, cachedInput: Rate, output: Rate });
export type Price = z.infer<typeof Price>;

const NOT_A_SIZE = `The context size must be a whole number of tokens from ${SMALLEST_CONTEXT}, such as 32768.`;
export const ContextSize = z.int(NOT_A_SIZE).min(SMALLEST_CONTEXT, NOT_A_SIZE);

/** Whether the server passes tools to its model, or they have to be described in the prompt's text. */
export const ToolStyle = z.enum(["native", "text"], 'Tools are passed as "native" or as "text".');

/** Any other program that speaks the Agent Client Protocol. */
export const OwnAgent = z.strictObject({
  command: z.string().trim().min(1, "The command is empty: give the one that starts the agent.").max(4000),
  /** From the npm registry. Its programs are then on the command's PATH. */
  package: z
    .string()
    .trim()
    .regex(/^(@[\w.-]+\/)?\w[\w.-]*@\d+\.\d+\.\d+[\w.+-]*$/, "Name the package with its exact version, as NAME@1.2.3.")
    .optional(),
  /** A folder of the machine that the sandbox may read, if the agent is installed there. */
  folder: z.string().trim().startsWith("/", "Give the folder's whole path, which begins with /.").optional(),
  /** It asks for permission before each command, so it can work where unusual ones are reviewed. */
  asksFirst: z.boolean().optional(),
});
export type OwnAgent = z.infer<typeof OwnAgent>;

const fields = {
  model: ModelName.nullable(),
  routes: Routes,
  /** Null leaves it to the model. */
  effort: Effort.nullable(),
  /** By model name. These win over the built-in list. */
  prices: z.record(ModelName, Price),
  agents: z.record(AgentName, OwnAgent),
  compatibleUrl: ServerUrl.nullable(),
  compatibleContext: ContextSize.nullable(),
  compatibleTools: ToolStyle,
  parallelRuns: z
    .int("Runs at a time must be a whole number.")
    .min(1, "Allow at least one run at a time.")
    .max(64, "Allow at most 64 runs at a time."),
  parallelChecks: z
    .int("Checks at a time must be a whole number.")
    .min(1, "Allow at least one check at a time.")
    .max(64, "Allow at most 64 checks at a time."),
  /** For each change: how long faults are tried on it. */
  mutantSeconds: z
    .int("The time for trying faults must be a whole number of seconds.")
    .min(0, "The time for trying faults can't be below 0.")
    .max(3600, "Allow at most 3,600 seconds for trying faults."),
};
const Settings = z.object(fields);
export type Settings = z.infer<typeof Settings>;
export const SettingsChange = Settings.partial();

const DEFAULTS: Settings = {
  model: null,
  routes: {},
  effort: null,
  prices: {},
  agents: {},
  compatibleUrl: null,
  compatibleContext: null,
  compatibleTools: "native",
  parallelRuns: 2,
  parallelChecks: Math.min(64, Math.ceil(availableParallelism() / 4)),
  mutantSeconds: 120,
};

/** A webhook's address is a secret too: whoever has it can post. */
export const KeyName = z.enum([...Provider.options, "webhook"]);
export type KeyName = z.infer<typeof KeyName>;
/** A forge's token is kept under that forge's kind and address, and so is never taken for another's. */
export const ForgeKeyName = z.templateLiteral(["forge:", z.string()]);
export type ForgeKeyName = z.infer<typeof ForgeKeyName>;
const Keys = z.partialRecord(z.union([KeyName, ForgeKeyName]), z.string());

/** Keys are kept apart, so that the settings can be shown and shared whole. */
export const Saved = z.object({ settings: SettingsChange, keys: Keys });
export type Saved = z.infer<typeof Saved>;

/** A key of null is removed. A function is given the very latest, and nobody else can save until it has returned. */
export type SavedChange =
  { settings: Partial<Settings> } | { name: KeyName | ForgeKeyName; key: string | null } | ((saved: Saved) => Saved);

/** A data folder, or settings that are being tried and are saved nowhere. */
export type SettingsSource = string | Saved;

/** A team's settings come from its database and are never written to disk. They are kept here, by data folder. */
const standIns = new Map<string, Saved>();

export function replaceSaved(home: string, saved: Saved | null): void {
  if (saved) standIns.set(home, saved);
  else standIns.delete(home);
}

export function readSettings(source: SettingsSource): Settings {
  if (typeof source !== "string") return { ...DEFAULTS, ...source.settings };
  return {
    ...DEFAULTS,
    ...(standIns.get(source)?.settings ?? readJsonFile(join(source, "settings.json"), SettingsChange)),
  };
}

export function readKeys(source: SettingsSource): Saved["keys"] {
  if (typeof source !== "string") return source.keys;
  return standIns.get(source)?.keys ?? readJsonFile(join(source, "keys.json"), Keys) ?? {};
}

export const savedIn = (home: string): Saved => ({ settings: readSettings(home), keys: readKeys(home) });

export function applyChange(saved: Saved, change: SavedChange): Saved {
  if (typeof change === "function") return change(saved);
  const { settings, keys } = saved;
  if ("name" in change) return { settings, keys: { ...keys, [change.name]: change.key ?? undefined } };
  const after = { ...settings, ...change.settings };
  // A key belongs to the server that it was entered for.
  const origin = originOf(settings.compatibleUrl);
  const hasMoved = origin !== null && origin !== originOf(after.compatibleUrl);
  return { settings: after, keys: hasMoved ? { ...keys, compatible: undefined } : keys };
}

export function saveToFiles(home: string, change: SavedChange): void {
  const before = savedIn(home);
  const { settings, keys } = applyChange(before, change);
  const keysFile = join(home, "keys.json");
  if (keys !== before.keys) writeJsonFile(keysFile, keys);
  try {
    if (settings !== before.settings) writeJsonFile(join(home, "settings.json"), settings);
  } catch (error) {
    // A new key must not stay behind with the old address.
    if (keys !== before.keys) writeJsonFile(keysFile, before.keys);
    throw error;
  }
}
