import type { Route } from "../run/conversation";
import { UserFacingError } from "../run/errors";
import { notAModelName, parseModelName, PROVIDER_LABELS, type Provider } from "../run/model-name";
import type { Task } from "../run/task";
import { variable, type Environment } from "./environment";
import { readKeys, readSettings, ServerUrl, type Price } from "./stored-settings";

/** Holds a key: it goes to the provider's client and nowhere else. */
export interface ModelConnection {
  name: string;
  provider: Provider;
  id: string;
  url: string;
  key: string | undefined;
  /** From Settings, in place of the built-in list's. */
  price: Price | undefined;
}

const KEY_VARIABLES: Record<Provider, string[]> = {
  anthropic: ["ANTHROPIC_API_KEY"],
  openai: ["OPENAI_API_KEY"],
  google: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
  compatible: ["HOLDPOINT_MODEL_KEY"],
};

/** The variable that holds this provider's key, if one does. */
export function keyVariable(env: Environment, provider: Provider): string | undefined {
  return KEY_VARIABLES[provider].find((name) => variable(env, name));
}

function serverUrl(home: string, env: Environment, provider: Provider): string | null {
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
      return variable(env, "HOLDPOINT_MODEL_URL") ?? readSettings(home).compatibleUrl;
  }
}

/** A task's own choice wins over the environment, and the environment over Settings. */
export function resolveModel(
  home: string,
  env: Environment,
  route: Route,
  task?: Pick<Task, "model" | "routes">,
): ModelConnection {
  const settings = readSettings(home);
  const fail = (message: string): never => {
    throw new UserFacingError("environment", message);
  };
  const name =
    task?.routes[route] ??
    task?.model ??
    variable(env, "HOLDPOINT_MODEL") ??
    settings.routes[route] ??
    settings.model ??
    fail("No model is chosen: pick one in Settings, or set HOLDPOINT_MODEL (such as anthropic:claude-sonnet-4-5).");
  const { provider, id } = parseModelName(name) ?? fail(notAModelName(name));
  const url =
    serverUrl(home, env, provider) ??
    fail("The compatible server has no address: give it in Settings, or set HOLDPOINT_MODEL_URL.");
  if (!ServerUrl.safeParse(url).success)
    fail(`"${url}" is not a URL: give the model server's address with http:// or https://.`);

  const fromEnvironment = keyVariable(env, provider);
  const key = fromEnvironment ? variable(env, fromEnvironment) : readKeys(home)[provider];
  if (!key && provider !== "compatible") {
    fail(
      `There is no key for ${PROVIDER_LABELS[provider]}: add one in Settings, or set ${KEY_VARIABLES[provider][0]}.`,
    );
  }
  return { name, provider, id, url, key, price: settings.prices[name] };
}
