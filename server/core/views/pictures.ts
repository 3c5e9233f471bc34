import { MOST_PAGES, type PageSide, type PicturedPage, type PicturePlan, type WantedPage } from "../model/pictures";
import type { RunState } from "../run/state";

export type PageOutcome =
  /** Nothing is taken yet, or only the change's side is. */
  | "waiting"
  | "changed"
  | "same"
  /** It differs only where the base differs from itself. */
  | "unsteady"
  /** Both sides send the browser to another page, which looks the same. */
  | "elsewhere"
  | "new"
  | "gone"
  | "nowhere"
  | "broken"
  | "broken_on_both"
  /** It loads with the change, and the base gave nothing to compare it with. */
  | "uncompared";

export interface PageView extends WantedPage, Partial<Pick<PicturedPage, "after" | "before">> {
  outcome: PageOutcome;
  problems: PicturedPage["problems"];
}

/** What the review is told of the pictures. */
export interface PicturesView extends Omit<PicturePlan, "pages"> {
  /** False until it is known which pages the change affects. */
  isPlanned: boolean;
  pages: PageView[];
}

export const isMissing = ({ path, status, failure }: PageSide): boolean =>
  !failure && (path === null || status === 404 || status === 410);

export const isBroken = (side: PageSide): boolean =>
  side.failure !== null || (!isMissing(side) && (side.status ?? 0) >= 400);

/** Whether any part of the page lies below its pictures. */
export const isCut = ({ before, after }: PageView): boolean =>
  [before, after].some((side) => Object.values(side?.pictures ?? {}).some((picture) => picture.isCut));

export function outcomeOf({ before, after }: Pick<PicturedPage, "before" | "after">): PageOutcome {
  if (!before) return "waiting";
  if (isBroken(after)) return isBroken(before) && before.path !== null ? "broken_on_both" : "broken";
  if (isMissing(after)) return isMissing(before) || isBroken(before) ? "nowhere" : "gone";
  if (isMissing(before)) return "new";
  if (isBroken(before)) return "uncompared";
  const marks = [before, after].flatMap(({ pictures }) => Object.values(pictures).flatMap((each) => each.marks));
  const [wasSent, isSent] = [before.sentTo !== null, after.sentTo !== null];
  if (marks.some(({ isUnsteady }) => !isUnsteady) || wasSent !== isSent) return "changed";
  if (isSent) return "elsewhere";
  return marks.length > 0 ? "unsteady" : "same";
}

export function picturesOf({ pictures: { plan, pages, named } }: RunState): PicturesView {
  const taken = new Map(pages.map((page) => [page.route, page]));
  // A page that has just been named is in no plan yet.
  const all = [...named.slice(0, MOST_PAGES.named), ...(plan?.pages ?? []), ...pages];
  const wanted = new Map(all.map((page) => [page.route, page]));
  return {
    isPlanned: plan !== null,
    pages: [...wanted.values()].map((each): PageView => {
      const page = taken.get(each.route);
      if (!page) return { ...each, outcome: "waiting", problems: [] };
      return { ...page, outcome: outcomeOf(page), problems: page.before ? page.problems : [] };
    }),
    leftOut: plan?.leftOut.filter(({ route }) => !wanted.has(route)) ?? [],
    unlisted: plan?.unlisted ?? 0,
    lacksRoutes: plan?.lacksRoutes,
    warnings: plan?.warnings ?? [],
  };
}
