import { isUtf8 } from "node:buffer";
import type { Clone, FileContent } from "../repository/clone";
import type { Conversion } from "../repository/forms/conversion";
import { FileError } from "./files";

// Most programs take every file for UTF-8. In any other file they write bytes that mean something else there, and
// they replace what they could not read.

/** What a decoder puts in the place of bytes that it can't read. */
const REPLACEMENT = "\uFFFD";

/** In other encodings, honest text can look like UTF-8 by chance. */
const ONE_BYTE_EACH = /8859|latin|125\d/i;

export function hasReplacement(bytes: Uint8Array): boolean {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(REPLACEMENT);
}

/** Refuses if one of these files, as the workspace holds them, has lost characters or is now in two encodings. */
export async function refuseMixedEncodings(
  clone: Clone,
  conversion: Conversion,
  base: string,
  files: ReadonlyMap<string, FileContent>,
): Promise<void> {
  const suspects = [...files].filter(([path, { bytes }]) => {
    const encoding = conversion.encodingOf(path);
    if (conversion.filterOf(path) || bytes.includes(0)) return false;
    return encoding ? ONE_BYTE_EACH.test(encoding) : hasReplacement(bytes) || !isUtf8(bytes);
  });
  if (suspects.length === 0) return;
  const paths = suspects.map(([path]) => path);
  const stored = await clone.readFiles(base, paths);
  const converted = await conversion.checkedOut(base, paths);

  for (const [path, { bytes }] of suspects) {
    const encoding = conversion.encodingOf(path);
    const before = converted.get(path)?.bytes ?? stored.get(path) ?? Buffer.alloc(0);
    if (!encoding && isUtf8(before)) {
      if (isUtf8(bytes) || !stored.has(path) || utf8In(bytes).size === 0) continue;
      throw mixed(`${path} is in UTF-8, and bytes of another encoding were written into it.`);
    }
    const lead = `${path} is ${encoding ? `in ${encoding}` : "not UTF-8"}, and`;
    if (hasReplacement(bytes) && !hasReplacement(before))
      throw mixed(`${lead} was rewritten as UTF-8, which lost some of its characters.`);
    const byChance = utf8In(before);
    if ([...utf8In(bytes)].some((character) => !byChance.has(character)))
      throw mixed(`${lead} text in UTF-8 was written into it.`);
  }
}

/** The characters beyond ASCII that these bytes would give if they were UTF-8. */
function utf8In(bytes: Uint8Array): Set<string> {
  return new Set(new TextDecoder().decode(bytes).match(/[^\p{ASCII}\uFFFD]/gu));
}

function mixed(cause: string): FileError {
  return new FileError("wrong_encoding", `${cause} Keep the file in one encoding.`);
}
