import { Screen, type Mark, type Problem, type WantedPage } from "../../core/model/pictures";
import { Addresses } from "./addresses";
import type { Visit } from "./camera";
import { MOST, type Differences } from "./protocol";
import type { Studio } from "./studio";

/** How many pages are loaded only to look for links to those with parameters. */
const MOST_SEARCHES = 6;
/** How far a part that changes by itself may move or grow, in pixels. */
const SLACK = 24;

type Shot = NonNullable<Visit["picture"]>;

/** One page on one side. */
export interface Sighting extends Pick<Visit, "status" | "sentTo" | "failure"> {
  path: string | null;
  shots: Partial<Record<Screen, Shot>>;
  problems: Problem[];
}

export const unseen = (failure: string | null): Sighting => ({
  ...{ path: null, status: null, sentTo: null, failure },
  ...{ shots: {}, problems: [] },
});

/** A walk through the pages of one running application. */
export class Tour {
  /** Of every page so far. */
  readonly problems: Problem[] = [];
  private readonly addresses: Addresses;
  private readonly visited = new Set<string>();
  private searches = 0;

  constructor(
    private readonly studio: Pick<Studio, "visit" | "compare">,
    routes: readonly string[],
    named: readonly string[],
  ) {
    this.addresses = new Addresses(routes);
    this.addresses.learn(named);
  }

  /** Each side follows its own links, since a seed may give its rows other ids every time. */
  async find({ route, namedBy }: WantedPage): Promise<string | null> {
    if (namedBy) return route;
    for (; !this.addresses.pathOf(route) && this.searches < MOST_SEARCHES; this.searches++) {
      const next = this.addresses.nextToVisit(route, this.visited);
      if (!next) break;
      await this.load(next);
    }
    return this.addresses.pathOf(route);
  }

  async see(path: string): Promise<Sighting> {
    // A development server compiles a page at its first visit, and the page may fail or load twice meanwhile.
    let visit = this.visited.has(path) ? null : await this.load(path);
    const sighting: Sighting = { ...unseen(null), path };
    for (const screen of Screen.options) {
      if (!visit?.failure) visit = await this.load(path, screen);
      if (screen === "laptop" || (visit.status ?? 0) > (sighting.status ?? 0))
        Object.assign(sighting, { status: visit.status, sentTo: visit.sentTo });
      sighting.failure = visit.failure;
      sighting.problems.push(...visit.problems);
      if (visit.picture) sighting.shots[screen] = visit.picture;
    }
    return sighting;
  }

  /** Where a picture of this side's differs from another. If it does, a second one shows what differs by itself. */
  async compare(path: string, screen: Screen, own: Shot, other: Shot): Promise<Differences> {
    const found = await this.studio.compare(own.bytes, other.bytes);
    if (found.before.length + found.after.length === 0) return found;
    const again = (await this.load(path, screen)).picture;
    const moving = again ? await this.studio.compare(own.bytes, again.bytes) : { before: [], after: [] };
    const judged = (mark: Mark): Mark =>
      [...moving.before, ...moving.after].some((part) => isInside(mark, part)) ? { ...mark, isUnsteady: true } : mark;
    return { before: found.before.map(judged), after: found.after.map(judged) };
  }

  /** With a screen, it takes a picture too. */
  private async load(path: string, screen?: Screen): Promise<Visit> {
    const picture = screen && { type: "png" as const, top: 0, mostHeight: MOST.pictureHeight };
    const visit = await this.studio.visit({ path, screen: screen ?? "laptop", picture });
    this.visited.add(path);
    this.addresses.learn(visit.links);
    this.problems.push(...visit.problems);
    return visit;
  }
}

function isInside(mark: Mark, part: Mark): boolean {
  const fits = (start: "x" | "y", size: "width" | "height"): boolean =>
    mark[start] >= part[start] - SLACK && mark[start] + mark[size] <= part[start] + part[size] + SLACK;
  return fits("x", "width") && fits("y", "height");
}
