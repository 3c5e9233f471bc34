import { z } from "zod";
import { BlobId } from "./change";

export const ImageType = z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]);

/** With `fromTool`, no person gave it (it is a tool's or an issue's), and a model that refuses it goes on without. */
export const Image = z.object({
  name: z.string(),
  mediaType: ImageType,
  blob: BlobId,
  fromTool: z.boolean().optional(),
});
export type Image = z.infer<typeof Image>;

/** A file that a person gave with a goal or a note. */
export const Attachment = z.union([Image, z.object({ name: z.string(), text: z.string() })]);
export type Attachment = z.infer<typeof Attachment>;

export function imagesOf(attachments: readonly Attachment[] = []): Image[] {
  return attachments.filter((attachment) => "blob" in attachment);
}

/** The words with their attachments, as the agent reads them. Images are only named here, and go beside the text. */
export function withAttachments(text: string, attachments: readonly Attachment[] = []): string {
  const shown = attachments.map((file) =>
    "text" in file
      ? `[attached file ${file.name}]\n${file.text}\n[end of ${file.name}]`
      : `[attached image ${file.name}]`,
  );
  return [text, ...shown].join("\n\n");
}
