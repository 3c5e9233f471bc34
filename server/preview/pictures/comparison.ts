import { UserFacingError } from "../../core/base/errors";
import {
  SCREENS,
  Screen,
  type Mark,
  type PageSide,
  type PicturesState,
  type WantedPage,
} from "../../core/model/pictures";
import type { RunEvent } from "../../core/run/events";
import { isBroken, isMissing } from "../../core/views/pictures";
import { blobId } from "../../store/blobs";
import { plainPath } from "./addresses";
import type { Site } from "./affected";
import { planPictures } from "./plan";
import { newProblems } from "./problems";
import type { Studio } from "./studio";
import { Tour, unseen, type Sighting } from "./tour";

export type Side = "before" | "after";

type Marks = Partial<Record<Screen, Mark[]>>;

export interface ComparisonParts {
  open(side: Side, signal: AbortSignal): Promise<Studio>;
  record(events: RunEvent[], blobs?: Uint8Array[]): Promise<unknown>;
}

/**
 * Takes the change's pages and then the base's, so that only one application runs at a time. Each page is recorded as
 * soon as it is taken. `run` may be aborted, and a later call goes on from there.
 */
export class Comparison {
  private readonly finished: Set<string>;
  private readonly afters = new Map<string, Sighting>();
  private readonly unreachable = new Set<string>();
  private readonly warnings: Set<string>;
  private readonly named: readonly WantedPage[];
  private recordedPlan: string;

  constructor(
    private readonly site: Site,
    { named, pages, plan }: PicturesState,
    private readonly parts: ComparisonParts,
  ) {
    this.named = named;
    this.finished = new Set(pages.filter(({ before }) => before).map(({ route }) => route));
    this.warnings = new Set(this.finished.size > 0 ? plan?.warnings : []);
    this.recordedPlan = JSON.stringify(plan);
  }

  /** The planned pages that lack a side. */
  get open(): WantedPage[] {
    return planPictures(this.site, this.named, this.unreachable).pages.filter(({ route }) => !this.finished.has(route));
  }

  async recordPlan(): Promise<void> {
    const plan = { ...planPictures(this.site, this.named, this.unreachable), warnings: [...this.warnings] };
    if (JSON.stringify(plan) !== this.recordedPlan) await this.parts.record([{ type: "pictures.planned", plan }]);
    this.recordedPlan = JSON.stringify(plan);
  }

  async run(signal: AbortSignal): Promise<void> {
    if (this.nextAfter()) await this.tour(await this.parts.open("after", signal), "after");
    if (this.open.length === 0) return;
    const base = await this.parts.open("before", signal).catch((error: unknown) => {
      if (signal.aborted || !(error instanceof UserFacingError)) throw error;
      return error;
    });
    if (!(base instanceof UserFacingError)) return this.tour(base, "before");
    this.warnings.add(`The base could not be started, so there is nothing to compare with. ${base.message}`);
    await this.recordPlan();
    for (const page of this.open) await this.finish(page, unseen("The base could not be started."), null);
  }

  private nextAfter(): WantedPage | undefined {
    return this.open.find(({ route }) => !this.afters.has(route));
  }

  private async tour(studio: Studio, side: Side): Promise<void> {
    const paths = this.named.map(({ route }) => route);
    const tour = new Tour(studio, this.site.routes[side], paths);
    try {
      const where = side === "after" ? "With the change" : "On the base";
      for (const warning of studio.app.warnings) this.warnings.add(`${where}: ${warning}`);
      if (side === "after")
        for (let page = this.nextAfter(); page; page = this.nextAfter()) await this.after(tour, page);
      else for (const page of this.open) await this.before(tour, page);
      await this.recordPlan();
    } finally {
      await studio.close();
    }
  }

  private has(side: Side, { route, namedBy }: WantedPage): boolean {
    const { before, after } = this.site.routes;
    return namedBy !== undefined || this.site.routes[side].includes(route) || before.length + after.length === 0;
  }

  private async after(tour: Tour, page: WantedPage): Promise<void> {
    const isThere = this.has("after", page);
    const path = isThere ? await tour.find(page) : plainPath(page.route);
    if (!path && isThere) {
      this.unreachable.add(page.route);
      return;
    }
    await this.recordPlan();
    const after = path ? await tour.see(path) : unseen(null);
    const pictured = { ...page, after: sideOf(after, {}), before: null, problems: [] };
    await this.parts.record([{ type: "page.pictured", page: pictured }], bytesOf(after));
    this.afters.set(page.route, after);
  }

  private async before(tour: Tour, page: WantedPage): Promise<void> {
    const found = this.has("before", page) ? await tour.find(page) : null;
    const path = found ?? this.afters.get(page.route)?.path;
    const lacksAddress = "No link to this page was found on the base.";
    const before = path ? await tour.see(path) : unseen(lacksAddress);
    // The change's address may name a row that the base's database lacks, and that doesn't make the page a new one.
    const isGuess = !found && this.has("before", page) && isMissing(sideOf(before, {}));
    await this.finish(page, isGuess ? unseen(lacksAddress) : before, tour);
  }

  private async finish(page: WantedPage, before: Sighting, tour: Tour | null): Promise<void> {
    const after = this.afters.get(page.route) ?? unseen(null);
    const isSound = (sighting: Sighting): boolean => ![isMissing, isBroken].some((is) => is(sideOf(sighting, {})));
    const marks: Record<Side, Marks> = { before: {}, after: {} };
    for (const screen of Screen.options) {
      const [old, present] = [before.shots[screen], after.shots[screen]];
      if (!tour || !before.path || !old || !present || !isSound(before) || !isSound(after)) continue;
      const found = await tour.compare(before.path, screen, old, present);
      marks.before[screen] = found.before;
      marks.after[screen] = found.after;
    }
    // A page that the base lacks shares its layout, and that layout's errors, with the base's other pages.
    const known = isSound(before) ? before.problems : (tour?.problems ?? []);
    const sides = { before: sideOf(before, marks.before), after: sideOf(after, marks.after) };
    const pictured = { ...page, ...sides, problems: newProblems(after.problems, known) };
    await this.parts.record([{ type: "page.pictured", page: pictured }], bytesOf(before));
    this.finished.add(page.route);
    this.afters.delete(page.route);
  }
}

const bytesOf = ({ shots }: Sighting): Buffer[] => Object.values(shots).map(({ bytes }) => bytes);

function sideOf({ path, sentTo, status, failure, shots }: Sighting, marks: Marks): PageSide {
  const pictures: PageSide["pictures"] = {};
  for (const screen of Screen.options) {
    if (!shots[screen]) continue;
    const { bytes, height, pageHeight } = shots[screen];
    const { width } = SCREENS[screen];
    pictures[screen] = { blob: blobId(bytes), width, height, isCut: pageHeight > height, marks: marks[screen] ?? [] };
  }
  return { path, sentTo, status, failure, pictures };
}
