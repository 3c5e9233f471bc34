import { z } from "zod";
import { FORGE_NAMES, WebUrl, type ForgeRepository, type PullCheck } from "../../core/model/forge";
import { unless } from "./faults";
import { ForgeError } from "./forge";
import type { ForgeLine } from "./line";

// What the three clients read in the same way.

export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export const Link = WebUrl.nullable().catch(null);

/** In milliseconds since 1970. */
export const Time = z
  .string()
  .nullish()
  .transform((text) => Date.parse(text ?? "") || null);

/** What the forges themselves call an account that has been deleted. */
export const GHOST = "ghost";

/** Stands for the path of a fork that is gone, or that the token can't see. No repository can have this path. */
export const GONE_FORK = "(deleted fork)";

export function understood<T>(line: ForgeLine, shape: z.ZodType<T>, answer: unknown): T {
  const { data, error } = shape.safeParse(answer);
  if (!error) return data;
  const field = error.issues[0]?.path.join(".");
  throw new ForgeError(
    "outage",
    `${line.host} did not answer as ${FORGE_NAMES[line.options.site.kind]} does${field ? `, at "${field}"` : ""}. ` +
      "Check the forge's kind and address in HOLDPOINT_FORGE.",
  );
}

/** Names what was not found. `what` is such as "issue 7", or null for the repository itself. */
export async function found<T>({ url, path }: ForgeRepository, what: string | null, asking: Promise<T>): Promise<T> {
  const answer = await unless(["not_found"], asking);
  if (answer !== null) return answer;
  const missing = what ? `${what} in ${path}` : `repository ${path}`;
  throw new ForgeError("not_found", `${new URL(url).host} has no ${missing}, or the token may not see it.`);
}

export function notAnIssue({ path }: ForgeRepository, number: number): ForgeError {
  return new ForgeError(
    "refused",
    `Number ${number} in ${path} is a pull request. Give an issue, or review it instead.`,
  );
}

/** Stands in a list for the checks that could not be read, so that nobody takes it that there are none. */
export function unreadChecks(name: string, summary: string): PullCheck {
  return { id: `unread:${name}`, name, outcome: "skipped", summary, url: null };
}

/** The forges show a comment under a hunk that ends with its line. */
export function quoteIn(hunk: string): string {
  const last = hunk.split("\n").findLast((line) => /^[ +-]/.test(line));
  return last?.slice(1).replace(/\r$/, "") ?? "";
}

/** Of entries with the same name, the one with the highest id. */
export function latestOfEach<T extends { id: number }>(entries: readonly T[], nameOf: (entry: T) => string): T[] {
  const byId = (a: T, b: T): number => a.id - b.id;
  return [...new Map(entries.toSorted(byId).map((entry) => [nameOf(entry), entry])).values()].sort(byId);
}

export function oldestFirst<T>(entries: readonly (readonly [at: number | null, entry: T])[]): T[] {
  return entries.toSorted(([a], [b]) => (a ?? 0) - (b ?? 0)).map(([, entry]) => entry);
}
