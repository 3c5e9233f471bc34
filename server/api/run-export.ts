import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { writeRecording } from "../commands/export-run";
import type { Services } from "../compose/app";
import { UserFacingError } from "../core/base/errors";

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
