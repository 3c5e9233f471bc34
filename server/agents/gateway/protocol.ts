import { z } from "zod";
import type { TokenUsage } from "../../core/model/conversation";

/** One of a provider's paths that an agent may use. */
export interface Endpoint {
  /** Under the connection's address. */
  path: string;
  /** Checks a request, and gives what is sent in its place. Fields that it doesn't know are left out. */
  request: z.ZodType<object>;
  /** Null if the request costs nothing. */
  reader: (() => ReplyReader) | null;
}

/** Follows one reply. It is given each event of a stream, or else the whole reply. */
export type ReplyReader = (event: unknown) => Progress;

/** What an event tells of its reply. */
export interface Progress {
  /** Of the whole reply so far. */
  usage?: TokenUsage;
  /** The model has finished, though its usage may follow. */
  isWhole?: boolean;
  /** An agent may take this event as the end. */
  isLast?: boolean;
  error?: unknown;
}

export interface Protocol {
  /** The endpoint that a request's address names, made out to `model`. */
  endpoint(path: string, query: URLSearchParams, model: string): Endpoint | undefined;
  /** The agent's headers that are passed on. */
  headers: readonly string[];
  errorBody(status: number, message: string): object;
}

/** A count that a provider may leave out. */
export const Count = z
  .number()
  .nonnegative()
  .nullish()
  .transform((count) => count ?? undefined);

/** Fields that go on as they are. */
export function passed<Name extends string>(...names: Name[]): Record<Name, z.ZodOptional<z.ZodUnknown>> {
  return Object.fromEntries(names.map((name) => [name, z.unknown().optional()])) as ReturnType<typeof passed<Name>>;
}

/** A field that can't just be left out, since the request would then mean something else. */
export function refused(why: string): z.ZodType {
  return z
    .unknown()
    .refine((value) => !value, why)
    .transform(() => undefined)
    .optional();
}

export const NOT_INLINE = "an image or a file must be in the request itself, since the agent has no network";
export const NOT_STORED = "nothing is kept at the provider, so send the whole conversation";

/** A provider would fetch any other address, and so carry what is in it out of the sandbox. */
export const DataUrl = z.string().startsWith("data:", NOT_INLINE);

/** Text, or a list. Unlike a union, this reports what is wrong inside the list. */
export function textOr(list: z.ZodType): z.ZodType {
  return z.unknown().transform((value, context) => {
    if (typeof value === "string") return value;
    const { data, error } = list.safeParse(value);
    for (const { message, path } of error?.issues ?? []) context.addIssue({ code: "custom", message, path });
    return data;
  });
}

/** Keeps the tools that the agent runs itself. A request that has only others would get a made-up answer without them. */
export function ownTools(tool: z.ZodType): z.ZodType {
  return z.array(z.unknown()).transform((tools, context) => {
    const kept = tools.flatMap((given) => tool.safeParse(given).data ?? []);
    if (kept.length === 0 && tools.length > 0)
      context.addIssue("tools that the provider runs, such as web search, are not available");
    return kept;
  });
}
