import { availableParallelism } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { SMALLEST_CONTEXT } from "../run/context-budget";
import { ModelName, Provider, Routes } from "../run/model-name";
import { readJsonFile, writeJsonFile } from "./json-file";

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

const fields = {
  model: ModelName.nullable(),
  routes: Routes,
  /** By model name. These win over the built-in list. */
  prices: z.record(ModelName, Price),
  compatibleUrl: ServerUrl.nullable(),
  compatibleContext: ContextSize.nullable(),
  compatibleTools: ToolStyle,
  parallelRuns: z.int("Runs at a time must be a whole number.").min(1, "Allow at least one run at a time.").max(64),
  parallelChecks: z
    .int("Checks at a time must be a whole number.")
    .min(1, "Allow at least one check at a time.")
    .max(64),
};
const Settings = z.object(fields);
export type Settings = z.infer<typeof Settings>;
export const SettingsChange = Settings.partial();

const DEFAULTS: Settings = {
  model: null,
  routes: {},
  prices: {},
  compatibleUrl: null,
  compatibleContext: null,
  compatibleTools: "native",
  parallelRuns: 2,
  parallelChecks: Math.min(64, Math.ceil(availableParallelism() / 4)),
};

/** A webhook's address is a secret too: whoever has it can post. */
const KeyName = z.enum([...Provider.options, "webhook"]);
const Keys = z.partialRecord(KeyName, z.string());

export function readSettings(home: string): Settings {
  return { ...DEFAULTS, ...readJsonFile(join(home, "settings.json"), SettingsChange) };
}

export function saveSettings(home: string, change: Partial<Settings>): void {
  const before = readSettings(home);
  const after = { ...before, ...change };
  // A key belongs to the server that it was entered for.
  const origin = ({ compatibleUrl }: Settings): string | null => compatibleUrl && new URL(compatibleUrl).origin;
  if (before.compatibleUrl && origin(before) !== origin(after)) saveKey(home, "compatible", null);
  writeJsonFile(join(home, "settings.json"), after);
}

/** Keys have a file of their own, so that the settings can be shown and shared whole. */
export function readKeys(home: string): z.infer<typeof Keys> {
  return readJsonFile(join(home, "keys.json"), Keys) ?? {};
}

export function saveKey(home: string, name: z.infer<typeof KeyName>, key: string | null): void {
  writeJsonFile(join(home, "keys.json"), { ...readKeys(home), [name]: key ?? undefined });
}
