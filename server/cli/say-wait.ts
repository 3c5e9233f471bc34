import type { RunView } from "../core/views/view";
import { aheadOf, describeAhead, WAITING_FOR_WORKER } from "../core/views/waiting";
import type { Connection } from "./connection";

/** What a run waits for, and behind whom. */
export async function sayWait(
  connection: Connection,
  { id, activity }: RunView,
  signal?: AbortSignal,
): Promise<string> {
  const [open, projects] = await connection.request((api) =>
    Promise.all([api.history.open.query(undefined, { signal }), api.projects.list.query(undefined, { signal })]),
  );
  const nameOf = (projectId: string): string => projects.find((project) => project.id === projectId)?.name ?? "";
  const ahead = describeAhead(aheadOf(id, open), open, nameOf);
  return `${activity ?? WAITING_FOR_WORKER}${ahead.map(({ text }) => text).join("")}`;
}
