import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";
import { UserFacingError } from "../../core/base/errors";
import type { LoggedEvent } from "../../core/run/events";
import { blobId } from "../../store/blobs";
import { blobsNamedBy, FORMAT, Line, VERSION } from "./format";

export interface Recording {
  events: LoggedEvent[];
  /** Null for one that was left out. */
  blobs: Map<string, Uint8Array | null>;
}

const Header = z.object({ type: z.literal(FORMAT), version: z.int(), run: z.string() });

/** Throws, with its line, at the first thing that is wrong. `name` is for the error. */
export function readRecording(bytes: Uint8Array, name: string): Recording {
  // A shell on Windows saves a command's output as UTF-16.
  const lines = legacyHookDecode(bytes, "utf-8").trimEnd().split(/\r?\n/);
  const recording: Recording = { events: [], blobs: new Map() };
  const { events, blobs } = recording;
  let runId: string | undefined;
  const damaged = (index: number, cause: string): never => {
    throw new UserFacingError(
      "environment",
      `${name} is damaged at line ${index + 1}: ${cause}. Export the run again.`,
    );
  };

  for (const [index, text] of lines.entries()) {
    if (!text.trim()) continue;
    const value = jsonOf(text);
    if (runId === undefined) {
      const { version, run } =
        Header.safeParse(value).data ?? damaged(index, "it doesn't begin as an exported run does");
      if (version > VERSION)
        throw new UserFacingError(
          "environment",
          `${name} has version ${version} of the format: upgrade Holdpoint to read it.`,
        );
      runId = run;
      continue;
    }
    const { data, error } = Line.safeParse(value ?? damaged(index, "that is not JSON"));
    const line = data ?? damaged(index, `${error.issues[0]?.path.join(".")} is wrong (${error.issues[0]?.message})`);
    switch (line.type) {
      case FORMAT:
        return damaged(index, "another run begins here");
      case "blob": {
        const content = line.base64 === null ? null : Buffer.from(line.base64, "base64");
        if (content && blobId(content) !== line.id) damaged(index, "these bytes don't match their id");
        blobs.set(line.id, content);
        break;
      }
      case "event": {
        const { seq, at, actor, cause, event } = line;
        if (seq !== events.length + 1) damaged(index, `event ${events.length + 1} should be here, and this is ${seq}`);
        if ((seq === 1) !== (event.type === "run.created")) damaged(index, "only a run's first event is run.created");
        if (!blobsNamedBy(event).every((id) => blobs.has(id)))
          damaged(index, "it names a blob that no line before it has");
        events.push({ runId, seq, at: Date.parse(at), actor, cause, event });
        break;
      }
      case "end":
        if (line.events !== events.length || events.length === 0) damaged(index, "events are missing before this end");
        return index === lines.length - 1 ? recording : damaged(index + 1, "there is more after the end");
    }
  }
  return damaged(lines.length - 1, "it stops before its end");
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
