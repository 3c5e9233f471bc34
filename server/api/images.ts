import type { ServerResponse } from "node:http";
import { filetypemime } from "magic-bytes.js";
import type { Services } from "../compose/app";
import { ImageType } from "../core/model/attachment";

/** The blob's id, if this is the path of an image. */
export function imageAt(path: string): string | undefined {
  return /^\/api\/images\/([0-9a-f]{64})$/.exec(path)?.[1];
}

/** The bytes decide the type. Any other blob is not served, since a browser might run it as a page of ours. */
export async function sendImage({ store }: Services, blob: string, response: ServerResponse): Promise<void> {
  const bytes = (await store.log.readBlobs([blob])).get(blob);
  const types = bytes ? filetypemime(bytes) : [];
  const type = ImageType.options.find((option) => types.includes(option));
  if (!type) {
    response.writeHead(404, { "content-type": "text/plain; charset=utf-8" }).end("There is no such image.");
    return;
  }
  response.writeHead(200, { "content-type": type, "cache-control": "no-store" }).end(bytes);
}
