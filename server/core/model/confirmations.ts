import { count } from "../base/text";
import { isWeakening } from "./finding-kinds";
import type { FileStat, Verdict } from "./verdict";

const BATCH_SIZE = 5;
const MOST_BATCHES = 10;

/** A large change is confirmed a few files at a time. A small one has no batches. */
export function reviewBatches<File extends FileStat>(files: readonly File[]): File[][] {
  if (files.length <= BATCH_SIZE) return [];
  const batches = Math.min(MOST_BATCHES, Math.ceil(files.length / BATCH_SIZE));
  const edge = (batch: number): number => Math.round((batch * files.length) / batches);
  return Array.from({ length: batches }, (_, batch) => files.slice(edge(batch), edge(batch + 1)));
}

/** What a person must confirm, one by one, before a merge. `files` are the run's, in which a rename is two. */
export function requiredConfirmations(
  verdict: Verdict,
  files: readonly FileStat[],
): { weakenings: string[]; batches: string[] } {
  return {
    weakenings: verdict.findings.flatMap((finding, index) => (isWeakening(finding) ? [`finding:${index}`] : [])),
    batches: reviewBatches(files).map((_, index) => `batch:${index}`),
  };
}

/** What is still unconfirmed, in words, or null if nothing is. */
export function missingConfirmations(
  verdict: Verdict,
  files: readonly FileStat[],
  confirmed: readonly string[],
): string | null {
  const { weakenings, batches } = requiredConfirmations(verdict, files);
  const missing = (ids: string[]): number => ids.filter((id) => !confirmed.includes(id)).length;
  const parts = [
    missing(weakenings) > 0 && count(missing(weakenings), "weakening"),
    missing(batches) > 0 && count(missing(batches), "batch of files", "batches of files"),
  ];
  return parts.filter(Boolean).join(" and ") || null;
}
