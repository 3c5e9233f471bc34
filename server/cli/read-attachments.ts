import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Uploads } from "../commands/attachments";
import { messageOf, UserFacingError } from "../core/base/errors";
import { megabytes, MOST } from "../core/base/size-limits";

export function readAttachments(paths: readonly string[]): Promise<Uploads> {
  return Promise.all(
    paths.map(async (path) => {
      try {
        if ((await stat(path)).size > MOST.requestBytes) throw new Error(`it is over ${megabytes(MOST.requestBytes)}`);
        return { name: basename(path), base64: await readFile(path, "base64") };
      } catch (error) {
        throw new UserFacingError(
          "usage",
          `${path} can't be attached (${messageOf(error)}): name an image or a text file.`,
        );
      }
    }),
  );
}
