import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import { Effort, type Route } from "../core/model/conversation";
import {
  notAModelName,
  parseModelName,
  PROVIDER_LABELS,
  SUGGESTED_MODELS,
  type Provider,
  type Routes,
} from "../core/model/model-name";
import type { Task } from "../core/model/task";
import { variable, type Environment } from "./environment";
import { proxyFor } from "./proxy";
import {
  ContextSize,
  readKeys,
  readSettings,
  ServerUrl,
  ToolStyle,
  type Price,
  type Settings,
  type SettingsSource,
} from "./stored-settings";

/** Holds a key: it goes to the provider's client and nowhere else. */
export interface ModelConnection {
  name: string;
  provider: Provider;
  id: string;
  url: string;
  key: string | undefined;
  /** Its address may hold a password. */
  proxy: string | null;
  /** Null leaves it to the model. */
  effort: Effort | null;
  /** From Settings, in place of the built-in list's. */
  price: Price | undefined;
  /** From the environment. It names no model, so it is only for one that has no other price. */
  unlistedPrice: Price | undefined;
  /** Null where it is not set. A local server may cut a longer prompt without a word. */
  contextTokens: number | null;
  textTools: boolean;
}

type Choice = Pick<Task, "model" | "routes" | "effort">;

export const KEY_VARIABLES: Record<Provider, string[]> = {
  anthropic: ["ANTHROPIC_API_KEY"],
  openai: ["OPENAI_API_KEY"],
  google: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
  compatible: ["HOLDPOINT_MODEL_KEY"],
};

/** The variable that holds this provider's key, if one does. */
export function keyVariable(env: Environment, provider: Provider): string | undefined {
  return KEY_VARIABLES[provider].find((name) => variable(env, name));
}

function serverUrl(settings: Settings, env: Environment, provider: Provider): string | null {
  // Anthropic's and Google's own variables leave the version out, though many people put it in.
  const versioned = (name: string, usual: string, version: string): string =>
    `${(variable(env, name) ?? usual).replace(new RegExp(`(/${version})?/*$`), "")}/${version}`;
  switch (provider) {
    case "anthropic":
      return versioned("ANTHROPIC_BASE_URL", "https://api.anthropic.com", "v1");
    case "google":
      return versioned("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com", "v1beta");
    case "openai":
      return variable(env, "OPENAI_BASE_URL") ?? "https://api.openai.com/v1";
    case "compatible":
      return variable(env, "HOLDPOINT_MODEL_URL") ?? settings.compatibleUrl;
  }
}

/** A project's routes rank with Settings: they give way to a task's model and to the environment's. */
export function routesOfTask(env: Environment, task: Choice, ofProject: Routes): Routes {
  return task.model || variable(env, "HOLDPOINT_MODEL") ? task.routes : { ...ofProject, ...task.routes };
}

/** A summary costs a request, so only a model that was chosen for that very route is asked for one. */
export function hasSummarizer(source: SettingsSource, env: Environment, task?: Choice): boolean {
  const chosen = routesOfTask(env, task ?? { model: null, routes: {} }, readSettings(source).routes);
  return chosen.summarize !== undefined;
}

function parseVariable<T>(name: string, schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new UserFacingError("environment", `${name} needs mending. ${error.issues[0]?.message}`);
  return data;
}

function compatibleServer(settings: Settings, env: Environment): Pick<ModelConnection, "contextTokens" | "textTools"> {
  const context = variable(env, "HOLDPOINT_MODEL_CONTEXT");
  const tools = variable(env, "HOLDPOINT_MODEL_TOOLS");
  return {
    contextTokens: context
      ? parseVariable("HOLDPOINT_MODEL_CONTEXT", ContextSize, Number(context))
      : settings.compatibleContext,
    textTools: parseVariable("HOLDPOINT_MODEL_TOOLS", ToolStyle, tools ?? settings.compatibleTools) === "text",
  };
}

const NOT_A_PRICE =
  "Give the dollars for a million tokens as INPUT,OUTPUT or INPUT,OUTPUT,CACHED, such as 3,15,0.3, or 0 for a free model.";
const WrittenPrice = z
  .string()
  .regex(/^(0|\d*\.?\d+(\s*,\s*\d*\.?\d+){1,2})$/, NOT_A_PRICE)
  .transform((text): Price => {
    const [input = 0, output = 0, cachedInput = input] = text.split(",").map(Number);
    return { input, cachedInput, output };
  });

const WrittenEffort = z.enum(Effort.options, `The effort is one of ${Effort.options.join(", ")}.`);

function fail(message: string): never {
  throw new UserFacingError("environment", message);
}

/** Where a provider is, and the way there. */
export function resolveServer(
  source: SettingsSource,
  env: Environment,
  provider: Provider,
): Pick<ModelConnection, "provider" | "url" | "key" | "proxy"> {
  const url =
    serverUrl(readSettings(source), env, provider) ??
    fail("The compatible server has no address: give it in Settings, or set HOLDPOINT_MODEL_URL.");
  if (!ServerUrl.safeParse(url).success)
    fail(`"${url}" is not a URL: give the model server's address with http:// or https://.`);

  const fromEnvironment = keyVariable(env, provider);
  const key = fromEnvironment ? variable(env, fromEnvironment) : readKeys(source)[provider];
  if (!key && provider !== "compatible") {
    fail(
      `There is no key for ${PROVIDER_LABELS[provider]}: add one in Settings, or set ${KEY_VARIABLES[provider][0]}.`,
    );
  }
  return { provider, url, key, proxy: proxyFor(env, url) };
}

/** A task's own choice wins over the environment, and the environment over Settings. */
export function resolveModel(source: SettingsSource, env: Environment, route: Route, task?: Choice): ModelConnection {
  if (route === "summarize" && !hasSummarizer(source, env, task)) return resolveModel(source, env, "generate", task);
  const settings = readSettings(source);
  const name =
    task?.routes[route] ??
    task?.model ??
    variable(env, "HOLDPOINT_MODEL") ??
    settings.routes[route] ??
    settings.model ??
    fail(`No model is chosen: pick one in Settings, or set HOLDPOINT_MODEL (such as ${SUGGESTED_MODELS.anthropic}).`);
  const { provider, id } = parseModelName(name) ?? fail(notAModelName(name));
  const server =
    provider === "compatible" ? compatibleServer(settings, env) : { contextTokens: null, textTools: false };
  const effort = task?.effort ?? variable(env, "HOLDPOINT_EFFORT") ?? settings.effort;
  const price = variable(env, "HOLDPOINT_MODEL_PRICE");
  return {
    name,
    id,
    ...resolveServer(source, env, provider),
    ...server,
    effort: effort === null ? null : parseVariable("HOLDPOINT_EFFORT", WrittenEffort, effort),
    price: settings.prices[name],
    unlistedPrice: price ? parseVariable("HOLDPOINT_MODEL_PRICE", WrittenPrice, price) : undefined,
  };
}
