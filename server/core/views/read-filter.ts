import { sentenceFor } from "../base/faults";
import { readDay } from "../base/typed-day";
import { HistoryFilter } from "./history-filter";

/** Reads each filter of an address by itself, so that a bad one drops no other. `problems` has a sentence for each bad one. */
export function readFilter(params: Record<string, string | undefined>): { filter: HistoryFilter; problems: string[] } {
  const filter: HistoryFilter = {};
  const problems: string[] = [];
  for (const name of HistoryFilter.keyof().options) {
    const text = params[name]?.trim();
    if (!text) continue;
    const { data, error } = HistoryFilter.safeParse({ [name]: text });
    const day = !data && (name === "from" || name === "to") && readDay(text);
    const issue = !day && error?.issues[0];
    if (issue) problems.push(`The filter "${name}" is left out. ${sentenceFor(issue, "It")}`);
    else Object.assign(filter, day ? { [name]: day } : data);
  }
  if (filter.from && filter.to && filter.from > filter.to) problems.push('"From" is after "To", so no run can match.');
  return { filter, problems };
}
