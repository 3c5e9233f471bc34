import { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import { z } from "zod";
import { UserFacingError } from "../../core/base/errors";
import { understood } from "./answers";
import { endless, MOST_PAGES } from "./faults";
import type { ForgeLine } from "./line";

type Parameters = Record<string, unknown>;

const GITEA_PAGE = 50;

/** Octokit on a line, for one repository. Gitea's API follows GitHub's closely enough to use it too. */
export class Rest {
  private readonly octokit: Octokit;
  readonly owner: string;
  readonly repo: string;

  constructor(
    readonly line: ForgeLine,
    path: string,
    headers: Record<string, string> = {},
  ) {
    [this.owner = "", this.repo = ""] = path.split("/");
    // Its warnings of deprecation would go to the terminal.
    this.octokit = new Octokit({ baseUrl: line.api, request: { fetch: line.fetch, log: { warn: () => {} } } });
    this.octokit.hook.before("request", (request) => void Object.assign(request.headers, headers));
    // Octokit wraps whatever its `fetch` throws.
    this.octokit.hook.error("request", (error) => {
      throw error.cause instanceof UserFacingError ? error.cause : error;
    });
  }

  /** The repository's own route, for a download. */
  get route(): string {
    return `repos/${encodeURIComponent(this.owner)}/${encodeURIComponent(this.repo)}`;
  }

  /** A route is such as "GET /user". In one, "~" stands for the repository's own. */
  async send(route: string, parameters: Parameters = {}): Promise<{ data: unknown; headers: Parameters }> {
    return this.octokit.request(this.whole(route), parameters);
  }

  async read<T>(shape: z.ZodType<T>, route: string, parameters: Parameters = {}): Promise<T> {
    return understood(this.line, shape, (await this.send(route, parameters)).data);
  }

  /** Every page, by GitHub's links. */
  async list<T>(shape: z.ZodType<T>, route: string, parameters: Parameters = {}): Promise<T[]> {
    const entries: unknown = await composePaginateRest(this.octokit, this.whole(route), {
      per_page: 100,
      ...parameters,
    }).catch((error: unknown) => {
      // The plugin trips over a page that is not JSON.
      if (error instanceof TypeError) return null;
      throw error;
    });
    return understood(this.line, z.array(shape), entries);
  }

  /** Every entry, by Gitea's count. Many of its lists have no links, and a server may set smaller pages. */
  async *counted<T>(page: z.ZodType<T[]>, route: string, parameters: Parameters = {}): AsyncGenerator<T> {
    for (let number = 1, seen = 0; ; number++) {
      const { data, headers } = await this.send(route, { ...parameters, limit: GITEA_PAGE, page: number });
      const entries = understood(this.line, page, data);
      yield* entries;
      seen += entries.length;
      if (number >= MOST_PAGES) throw endless(this.line.host);
      if (entries.length === 0 || seen >= Number(headers["x-total-count"] ?? 0)) return;
    }
  }

  async allCounted<T>(page: z.ZodType<T[]>, route: string, parameters: Parameters = {}): Promise<T[]> {
    const entries: T[] = [];
    for await (const entry of this.counted(page, route, parameters)) entries.push(entry);
    return entries;
  }

  private whole(route: string): string {
    return route.replace("~", () => `/${this.route}`);
  }
}
