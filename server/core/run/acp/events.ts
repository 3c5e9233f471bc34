import { z } from "zod";
import { Image } from "../../model/attachment";
import { Cost, RequestFailure, TokenUsage } from "../../model/conversation";
import { event } from "../define-event";

export const PlanEntry = z.object({ text: z.string(), status: z.enum(["pending", "in_progress", "completed"]) });

/** What an outside agent is told and does, beside its calls. These too may only gain optional fields. */
export const ACP_EVENTS = [
  /** A turn begins. With `summary`, the agent's own record of the conversation was lost, and the text sums it up. */
  event("agent.prompted", {
    conversation: z.enum(["new", "saved", "summary"]),
    sessionId: z.string(),
    model: z.string(),
    text: z.string(),
    images: z.array(Image).optional(),
    /** The names of those that were left out, since the agent takes no images. */
    unseen: z.array(z.string()).optional(),
    /** What the runs that this one follows were about. */
    background: z.string().optional(),
  }),
  /** The gateway has passed a request on. An `aside` is no part of the agent's work, as when it asks for a title. */
  event("agent.served", {
    usage: TokenUsage.nullable(),
    cost: Cost.nullable(),
    failure: RequestFailure.nullable(),
    aside: z.boolean(),
  }),
  event("agent.said", { text: z.string(), thought: z.string() }),
  /** The command that a person allowed is about to run. If a crash interrupts it, it goes back to a person. */
  event("approval.used", {}),
  /** Its own list of things to do. */
  event("agent.planned", { entries: z.array(PlanEntry) }),
  /**
   * Its process is gone, and its files are recorded. `words` are its last, if it finished its turn. With `lost` it
   * broke down before its first request, which its saved conversation may be the cause of.
   */
  event("agent.stopped", { words: z.string().nullable(), lost: z.boolean().optional() }),
] as const;
