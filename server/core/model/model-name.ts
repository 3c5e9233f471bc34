import { z } from "zod";
import { Route } from "./conversation";

export const Provider = z.enum(["anthropic", "openai", "google", "compatible"]);
export type Provider = z.infer<typeof Provider>;

export const PROVIDER_LABELS: Record<Provider, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google",
  compatible: "The OpenAI-compatible server",
};

/** Each provider's model to begin with. All three are in the price list, so a limit in dollars holds with them. */
export const SUGGESTED_MODELS = {
  anthropic: "anthropic:claude-sonnet-5-5",
  openai: "openai:gpt-6.1-sol",
  google: "google:gemini-3.8-flash",
} as const;

/** Splits "provider:id". An id may hold colons of its own, as Ollama's do. */
export function parseModelName(name: string): { provider: Provider; id: string } | null {
  const [prefix, ...rest] = name.trim().split(":");
  const provider = Provider.safeParse(prefix).data;
  const id = rest.join(":").trim();
  return provider && id ? { provider, id } : null;
}

export function notAModelName(name: string): string {
  return `"${name}" is not a model name: write anthropic:ID, openai:ID, google:ID or compatible:ID.`;
}

export const ModelName = z
  .string()
  .trim()
  .refine((name) => parseModelName(name) !== null, { error: ({ input }) => notAModelName(String(input)) });

/** Models for single parts of a run. */
export const Routes = z.partialRecord(Route, ModelName);
export type Routes = z.infer<typeof Routes>;
