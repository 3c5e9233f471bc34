import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify";
import { writeRecording } from "../commands/export-run";
import type { Services } from "../compose/app";
import { UserFacingError } from "../core/base/errors";
import { sentenceFor } from "../core/base/faults";
import { certaintyOf } from "../core/model/spending";
import { HistoryFilter } from "../core/views/history-filter";
import type { RunRow } from "../core/views/row";
import { statusWord } from "../core/views/status";
import { readMended } from "../store/garbled";
import { searchHistory, type HistoryPage } from "../store/history";
import { listProjects } from "../store/projects";

export const CSV_PATH = "/api/history.csv";
const PAGE = 1000;

const COLUMNS: Record<string, (row: RunRow, project: string | undefined) => string | number | null | undefined> = {
  id: (row) => row.id,
  created: (row) => new Date(row.createdAt).toISOString(),
  kind: (row) => row.kind,
  project: (_, project) => project,
  title: (row) => row.title,
  status: (row) => row.status,
  reason: (row) => row.reason,
  model: (row) => row.model,
  attempts: (row) => row.attempts,
  steps: (row) => row.steps,
  input_tokens: (row) => row.usage.inputTokens,
  cached_input_tokens: (row) => row.usage.cachedInputTokens,
  output_tokens: (row) => row.usage.outputTokens,
  cost_usd: (row) => row.usage.costUsd?.toFixed(6),
  files: (row) => row.files,
  lines_added: (row) => row.added,
  lines_removed: (row) => row.removed,
  commit: (row) => row.commit,
  outcome: (row) => (row.status === "done" ? statusWord(row).toLowerCase().replace(" ", "_") : row.status),
  undone_by: (row) => row.undone,
  tokens_are: (row) => (row.usage.complete ? "exact" : "at_least"),
  cost_is: (row) => certaintyOf(row),
  known_cost_usd: (row) => row.pricedUsd.toFixed(6),
  agent: (row) => row.agent,
  issue: (row) => row.issue,
  pull_request: (row) => row.pullRequest?.url,
  pull_request_state: (row) => row.pullRequest?.state,
};

/** Every run that the filter in the address matches, a page at a time. */
export async function sendHistoryCsv(
  { store }: Services,
  query: URLSearchParams,
  response: ServerResponse,
): Promise<void> {
  const { data: filter, error } = HistoryFilter.safeParse(Object.fromEntries(query));
  if (!filter) {
    const faults = error.issues.map((issue) => `${issue.path.join(".")}: ${sentenceFor(issue, "It")}`);
    response.writeHead(400, { "content-type": "text/plain; charset=utf-8" });
    response.end(faults.join("\n"));
    return;
  }
  const names = new Map((await listProjects(store.database)).map(({ id, name }) => [id, name]));
  async function* records(wanted: HistoryFilter): AsyncGenerator<unknown[]> {
    let page: HistoryPage | undefined;
    do {
      const before: number | undefined = page?.next ?? undefined;
      page = await readMended(store, () => searchHistory(store.database, wanted, { before, limit: PAGE }));
      for (const row of page.rows) yield Object.values(COLUMNS).map((cell) => cell(row, names.get(row.projectId)));
    } while (page.next !== null);
  }
  response.writeHead(200, {
    "content-type": "text/csv; charset=utf-8",
    "content-disposition": 'attachment; filename="holdpoint-runs.csv"',
    "cache-control": "no-store",
  });
  // Without the byte-order mark, Excel misreads other scripts. Without the escapes, it would run a goal as a formula.
  const csv = stringify({ header: true, columns: Object.keys(COLUMNS), bom: true, escape_formulas: true });
  await pipeline(records(filter), csv, response);
}

/** The run's id, if this is the path of an export. */
export function exportedRun(path: string): string | undefined {
  return /^\/api\/runs\/(\w+)\.jsonl$/.exec(path)?.[1];
}

export async function sendRunExport(services: Services, runId: string, response: ServerResponse): Promise<void> {
  try {
    const { seq } = await services.store.log.state(runId);
    response.writeHead(200, {
      "content-type": "application/jsonl; charset=utf-8",
      "content-disposition": `attachment; filename="holdpoint-${runId}.jsonl"`,
      "cache-control": "no-store",
    });
    await pipeline(writeRecording(services, runId, seq), response);
  } catch (error) {
    if (!(error instanceof UserFacingError) || response.headersSent) throw error;
    response.writeHead(error.code === "not_found" ? 404 : 412, { "content-type": "text/plain; charset=utf-8" });
    response.end(error.message);
  }
}
