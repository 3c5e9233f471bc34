import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { filetypemime } from "magic-bytes.js";
import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import { megabytes, MOST } from "../core/base/size-limits";
import { count, firstLine } from "../core/base/text";
import { ImageType, type Attachment, type Image } from "../core/model/attachment";
import { blobId } from "../store/blobs";

export const Uploads = z
  .array(z.object({ name: z.string().trim().min(1).max(MOST.pathCharacters), base64: z.base64() }))
  .max(MOST.attachments, `Attach at most ${count(MOST.attachments, "file")} at a time.`)
  .default([]);
export type Uploads = z.infer<typeof Uploads>;

export interface Attached {
  /** Left out where there are none, as in the events. */
  attachments?: Attachment[];
  blobs: Uint8Array[];
}

/** A file is known by its bytes, whatever its name says: a provider refuses an image of another type than it was told. */
export function imageTypeOf(bytes: Uint8Array): Image["mediaType"] | undefined {
  const types = filetypemime(bytes);
  return ImageType.options.find((type) => types.includes(type));
}

export function attach(uploads: Uploads): Attached {
  const blobs: Uint8Array[] = [];
  const attachments = uploads.map((upload): Attachment => {
    const name = firstLine(upload.name, 200);
    const bytes = Buffer.from(upload.base64, "base64");
    const refuse = (why: string): never => {
      throw new UserFacingError("usage", `${name} ${why}`);
    };
    if (bytes.length === 0) refuse("is empty: attach another file.");
    const mediaType = imageTypeOf(bytes);
    if (mediaType) {
      if (bytes.length > MOST.imageBytes)
        refuse(`is over ${megabytes(MOST.imageBytes)}: crop it, or save it as a JPEG.`);
      blobs.push(bytes);
      return { name, mediaType, blob: blobId(bytes) };
    }
    const text = legacyHookDecode(bytes).replace(/\r\n/g, "\n").trimEnd();
    if (text.includes("\0") || filetypemime(bytes).includes("application/pdf"))
      refuse("is neither text nor a PNG, JPEG, GIF or WebP image: attach its text, or a picture of it.");
    if (text.length > MOST.attachedCharacters)
      refuse(`is over ${count(MOST.attachedCharacters, "character")}: attach the part that matters.`);
    return { name, text };
  });
  return { attachments: attachments.length > 0 ? attachments : undefined, blobs };
}
