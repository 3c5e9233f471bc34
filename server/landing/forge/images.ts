import { unescape } from "node:querystring";
import { MOST } from "../../core/base/size-limits";
import { firstLine } from "../../core/base/text";
import { ForgeError, type IssueImage } from "./forge";
import type { ForgeLine } from "./line";

/** `address` is null for one that is kept anywhere but on the forge. */
export interface NamedImage {
  name: string;
  address: string | null;
  isAnonymous?: boolean;
}

export const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;

/** The attributes of each image in some HTML. Of entities, only those that an address needs are read. */
export function imageTags(html: string): Record<string, string | undefined>[] {
  return [...html.matchAll(/<img\s(?:[^<>"]|"[^<"]*")*>/gi)].map(([tag]) =>
    Object.fromEntries(
      [...tag.matchAll(/\s([\w-]+)="([^"]*)"/g)].map(([, name = "", value]) => [name, value?.replaceAll("&amp;", "&")]),
    ),
  );
}

export function fileNameOf({ pathname, host }: URL): string {
  return firstLine(unescape(pathname.split("/").at(-1) ?? "") || host, 100);
}

/** One after another, since each may take megabytes. */
export async function fetchImages(line: ForgeLine, named: readonly NamedImage[], most: number): Promise<IssueImage[]> {
  const images: IssueImage[] = [];
  let fetched = 0;
  const distinct = new Map(named.map((image) => [image.address?.split("?")[0] ?? image.name, image]));
  for (const { name, address, isAnonymous } of distinct.values()) {
    if (!address) images.push({ name, problem: `It is not kept on ${line.host}, so it was not fetched.` });
    else if (fetched++ >= most) images.push({ name, problem: "There is no room for more images." });
    else images.push({ name, ...(await fetchImage(line, address, isAnonymous)) });
  }
  return images;
}

async function fetchImage(
  line: ForgeLine,
  address: string,
  isAnonymous: boolean | undefined,
): Promise<{ bytes: Uint8Array } | { problem: string }> {
  try {
    const { bytes, headers } = await line.download(address, { mostBytes: MOST.imageBytes, isAnonymous });
    const isPage = headers.get("content-type")?.startsWith("text/html");
    return isPage ? { problem: `${line.host} shows it only to a browser that is signed in.` } : { bytes };
  } catch (error) {
    if (error instanceof ForgeError) return { problem: error.message };
    throw error;
  }
}
