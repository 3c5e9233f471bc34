import type { Answer } from "./exchange";

const MOST_BYTES = 32 * 1024 ** 2;
/** About what an answer's headers and key take. */
const BYTES_EACH = 4096;

interface Known {
  etag: string;
  answer: Answer;
}

/** The answers that need not be sent again while their ETags hold. Those that were used longest ago make room. */
export class KnownAnswers {
  private readonly entries = new Map<string, Known>();
  private bytes = 0;

  constructor(private readonly mostBytes = MOST_BYTES) {}

  get(key: string): Known | undefined {
    const known = this.entries.get(key);
    if (known && this.entries.delete(key)) this.entries.set(key, known);
    return known;
  }

  keep(key: string, url: URL, answer: Answer): void {
    this.forget(key);
    const etag = answer.headers.get("etag");
    if (!etag || isFullLastPage(url, answer)) return;
    this.entries.set(key, { etag, answer });
    this.bytes += answer.bytes.length + BYTES_EACH;
    for (const oldest of this.entries.keys()) {
      if (this.bytes <= this.mostBytes) break;
      this.forget(oldest);
    }
  }

  private forget(key: string): void {
    const known = this.entries.get(key);
    if (known && this.entries.delete(key)) this.bytes -= known.answer.bytes.length + BYTES_EACH;
  }
}

/** Such a page keeps its ETag when the list grows, so a 304 would hide that there is now another. */
function isFullLastPage(url: URL, { headers, bytes }: Answer): boolean {
  const size = url.searchParams.get("per_page");
  if (!size || headers.get("link")?.includes('rel="next"')) return false;
  try {
    const page: unknown = JSON.parse(bytes.toString());
    return Array.isArray(page) && page.length >= Number(size);
  } catch {
    return false;
  }
}
