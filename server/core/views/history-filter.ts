import { z } from "zod";
import { Status } from "../run/events";

const Day = z.iso.date("Write a date as YYYY-MM-DD.");
const Text = z.string().trim().max(500);

/** Which runs to count or list. Its keys are the names in the page's address. */
export const PeriodFilter = z.object({ project: Text, model: Text, from: Day, to: Day }).partial();
export type PeriodFilter = z.infer<typeof PeriodFilter>;

/** The ways of being `done`. `in_review` and `closed` are those of a pull request. */
export const Ending = z.enum(["merged", "delivered", "in_review", "closed", "answered", "undone"]);
export type Ending = z.infer<typeof Ending>;

export const HistoryFilter = PeriodFilter.extend({
  /** Words that must all be in the goal, the summary or the id. */
  q: Text,
  status: z.enum([...Status.options, ...Ending.options, "ended"]),
  reason: Text,
  agent: Text,
  /** One of the facts that the metrics count. */
  fact: Text,
}).partial();
export type HistoryFilter = z.infer<typeof HistoryFilter>;
