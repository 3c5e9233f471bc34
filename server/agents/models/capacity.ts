import QuickLRU from "quick-lru";
import type { ModelConnection } from "../../config/model-connection";
import { listedModel, sellerOf } from "./catalogue";
import { familyTraits, type Capacity } from "./families";
import { askLocalServer } from "./local-servers";
import { describeModel, listModels } from "./model-list";

const UNKNOWN: Capacity = { contextTokens: null, outputTokens: null, seesImages: null, efforts: null, thinking: null };

/** A local server may be restarted with another context, so what it said doesn't last. */
const FRESH_MS = 5 * 60_000;
const reports = new QuickLRU<string, { at: number; said: Promise<Partial<Capacity>> }>({ maxSize: 64 });

/**
 * What the provider says wins over the catalogue, and that over what the model's name tells. A setting wins over both of
 * those, but can only lower the provider's own figure: Ollama would cut a longer prompt without a word.
 * Throws if the model is Ollama's and its context can't be found out.
 */
export async function capacityOf(connection: ModelConnection): Promise<Capacity> {
  const { provider, id, contextTokens } = connection;
  const family = familyTraits(id);
  // A local server may serve a small model under a large one's name.
  const named = (await sellerOf(connection)) ? family : { efforts: family.efforts };
  const listed = { contextTokens: (await listedModel(connection))?.context_window };
  const reported = await reportOn(connection);
  const set = { contextTokens: contextTokens && Math.min(contextTokens, reported.contextTokens ?? Infinity) };
  const capacity = { ...UNKNOWN, ...known(named, listed, reported, set) };
  // From GPT-5 on, the reply's share of the window is closed to the prompt.
  const closed = provider === "openai" && capacity.outputTokens === 128_000 ? capacity.outputTokens : 0;
  if (capacity.contextTokens && capacity.contextTokens > closed) capacity.contextTokens -= closed;
  return capacity;
}

/** The later ones win, wherever they know. */
function known(...sources: Partial<Capacity>[]): Partial<Capacity> {
  const entries = sources.flatMap((source) => Object.entries<unknown>(source));
  return Object.fromEntries(
    entries.filter(([name, value]) => name in UNKNOWN && value !== undefined && value !== null),
  );
}

const reportKey = ({ name, url, key, contextTokens }: ModelConnection): string =>
  JSON.stringify([name, url, key, contextTokens]);

function reportOn(connection: ModelConnection): Promise<Partial<Capacity>> {
  const key = reportKey(connection);
  const last = reports.get(key);
  if (last && Date.now() - last.at < FRESH_MS) return last.said;
  // A window that shrank during an outage would have the conversation summarized for nothing.
  const said = Promise.all([last?.said, askProvider(connection)]).then(([before = {}, now]) => known(before, now));
  reports.set(key, { at: Date.now(), said });
  said.catch(() => reports.delete(key));
  return said;
}

/** Has the provider asked again, since a server that was down told nothing, and may come back with another context. */
export function doubtCapacity(connection: ModelConnection): void {
  const last = reports.get(reportKey(connection));
  if (last) last.at = 0;
}

async function askProvider(connection: ModelConnection): Promise<Partial<Capacity>> {
  const { provider, id } = connection;
  // OpenAI tells nothing of a model but its name.
  if (provider === "openai") return {};
  if (provider !== "compatible") return (await describeModel(connection, id)) ?? {};
  const listing = listModels(connection);
  const local = (await sellerOf(connection)) ? {} : await askLocalServer(connection, listing);
  // OpenRouter takes a way of routing after a colon.
  const models = (await listing) ?? [];
  const [described = {}] = [id, id.replace(/:\w+$/, "")].flatMap((name) => models.filter((model) => model.id === name));
  return known(described, local);
}
