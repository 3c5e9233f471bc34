import { isUtf8 } from "node:buffer";
import type { FileContent } from "../../../repository/clone";
import { isPointer } from "../../../repository/forms/lfs";
import { FileError } from "../../../workspace/files";
import { hasReplacement } from "../../../workspace/mixed-encodings";
import { tellAgent } from "../../../workspace/stored-form";
import type { FileContext, ToolContext } from "./contract";
import { isInPackages, scratchFiles } from "./places";

// A model reads and writes Unicode. Only a `working-tree-encoding` attribute says how that maps to other bytes.

type Context = Pick<ToolContext, "workspace" | "snapshot" | "conversionFor">;

export function isPlainText(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** A file's bytes, in UTF-8 if its attributes name the encoding that it is in. */
export async function readDecoded(context: FileContext, path: string): Promise<Buffer> {
  const { files, decode } = context;
  const scratch = scratchFiles(context, path);
  if (scratch) return scratch.read(path);
  const bytes = files.read(path);
  const resolved = files.resolve(path);
  // Git did not check a package out, so its attributes say nothing of one.
  return decode && !isInPackages(resolved) ? decode(resolved, bytes) : bytes;
}

export async function decodeFile(context: Context, path: string, bytes: Buffer): Promise<Buffer> {
  const conversion = await context.conversionFor(path);
  const filter = conversion.filterOf(path);
  if (conversion.isInLfs(path) && !isPointer(bytes)) return bytes;
  if (filter) {
    const cause = `${path} is under git's "${filter}" filter, and a workspace holds only what that has stored.`;
    throw new FileError("filtered_path", `${cause} Ask a person if you need its text.`);
  }
  if (!conversion.encodingOf(path)) return bytes;
  const { base } = await context.snapshot();
  const stored = await conversion.stored(base, only(path, bytes)).catch(tellAgent);
  return Buffer.from(stored.get(path)?.bytes ?? bytes);
}

/** The bytes to write for this UTF-8 text. */
export async function encodeFile(context: Context, path: string, text: Buffer): Promise<Buffer> {
  const conversion = await context.conversionFor(path);
  const encoding = conversion.encodingOf(path);
  if (!encoding) return text;
  const tree = await context.workspace.clone.writeTree((await context.snapshot()).base, only(path, text));
  const bytes = Buffer.from((await conversion.checkedOut(tree, [path])).get(path)?.bytes ?? text);
  // Git silently leaves a text that it can't encode as it is, so convert it back to see whether it worked.
  const beyondAscii = (some: Buffer): string => some.toString().replace(/\p{ASCII}/gu, "");
  if (beyondAscii(await decodeFile(context, path, bytes)) === beyondAscii(text)) return bytes;
  throw new FileError("wrong_encoding", `${path} is in ${encoding}, which lacks a character of that text. Use others.`);
}

/** Refuses text that would leave a file in two encodings, or put U+FFFD where a character was. */
export function requireFit(path: string, before: Buffer | undefined, text: string): void {
  if (before && !isPlainText(before) && (before.includes(0) || /\P{ASCII}/u.test(text))) throw unknownEncoding(path);
  if (hasReplacement(Buffer.from(text)) && !(before && hasReplacement(before))) {
    throw new FileError(
      "wrong_encoding",
      `The text for ${path} holds U+FFFD, which stands for a character that could not be read. Leave it out, or write it as an escape.`,
    );
  }
}

/** In Shift JIS, GBK and Big5, a byte that looks like ASCII can be the second half of a character. */
export function requireWholeCharacters(path: string, before: Buffer, after: Buffer): void {
  if (isPlainText(before)) return;
  const at = before.findIndex((byte, index) => byte !== after[index]);
  if ((before[at - 1] ?? 0) >= 0x80 && (before[at] ?? 0) >= 0x40) throw unknownEncoding(path);
}

export function unknownEncoding(path: string): FileError {
  return new FileError(
    "wrong_encoding",
    `${path} is not UTF-8 text, and nothing says what encoding it is in. Unless it is UTF-16 or binary, edit_file can ` +
      "replace passages that are all ASCII. For more, ask a person to declare its working-tree-encoding in .gitattributes.",
  );
}

function only(path: string, bytes: Buffer): Map<string, FileContent> {
  return new Map([[path, { mode: "100644", bytes }]]);
}
