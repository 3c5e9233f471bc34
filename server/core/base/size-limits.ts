import { count } from "./text";

const MEGABYTE = 1024 ** 2;

/** Each is far above real use. They keep one bad input from taking the server's memory. */
export const MOST = {
  requestBytes: 20 * MEGABYTE,
  attachments: 10,
  /** Anthropic takes 5 MB of base64. */
  imageBytes: 3 * MEGABYTE,
  /** No compaction drops what a person gave, so it must leave room to work in. */
  attachedCharacters: 200_000,
  fileBytes: 50 * MEGABYTE,
  changeBytes: 250 * MEGABYTE,
  changedFiles: 50_000,
  replyCharacters: 4_000_000,
  /** Linux takes no argument over 128 KB, and a character may have three bytes. */
  commandCharacters: 40_000,
  pathCharacters: 4096,
};

export function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / MEGABYTE).toLocaleString("en-US")} MB`;
}

/** Why a change of these files is too large to store, or null. A deleted file has no bytes. */
export function whyTooLarge(files: readonly { path: string; bytes: number }[]): string | null {
  const over = (what: string, limit: string): string => `${what}, and the limit is ${limit}.`;
  if (files.length > MOST.changedFiles)
    return over(`The change has ${count(files.length, "file")}`, count(MOST.changedFiles, "file"));
  const large = files.find(({ bytes }) => bytes > MOST.fileBytes);
  if (large) return over(`${large.path} has ${megabytes(large.bytes)}`, megabytes(MOST.fileBytes));
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  return total > MOST.changeBytes ? over(`The change has ${megabytes(total)}`, megabytes(MOST.changeBytes)) : null;
}

/** The type errors or failed tests that are recorded of one of the agent's checks. */
export const MOST_RECORDED_FAULTS = 200;
