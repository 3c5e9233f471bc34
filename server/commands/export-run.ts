import manifest from "../../package.json" with { type: "json" };
import { ownSecrets, withoutSecrets } from "../config/secrets";
import type { App } from "../runner/app";
import { blobsNamedBy, FORMAT, VERSION, type Line } from "../runner/replay/format";

const PAGE = 200;

/** The run up to its event `last`, a line at a time. */
export async function* writeRecording(
  { store: { log }, config }: App,
  runId: string,
  last: number,
): AsyncGenerator<string> {
  const line = (value: Line): string => `${JSON.stringify(value)}\n`;
  // The log holds a key if that was set only later, or stands in a changed file.
  const secrets = ownSecrets(config.home, config.env);
  const written = new Set<string>();
  yield line({ type: FORMAT, version: VERSION, holdpoint: manifest.version, run: runId });
  for (let after = 0; after < last; after += PAGE) {
    for (const { seq, at, actor, cause, event } of await log.read(runId, {
      after,
      limit: Math.min(PAGE, last - after),
    })) {
      for (const id of new Set(blobsNamedBy(event).filter((blob) => !written.has(blob)))) {
        const stored = (await log.readBlobs([id])).get(id);
        const bytes = stored && Buffer.from(stored);
        const isSafe = bytes && !secrets.some((secret) => bytes.includes(secret));
        written.add(id);
        yield line({ type: "blob", id, base64: isSafe ? bytes.toString("base64") : null });
      }
      const time = new Date(at).toISOString();
      yield line({ type: "event", seq, at: time, actor, cause, event: withoutSecrets(event, secrets) });
    }
  }
  yield line({ type: "end", events: last });
}
