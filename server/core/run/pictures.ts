import { refuse } from "../base/errors";
import { NO_PICTURES, type WantedPage } from "../model/pictures";
import { NO_PREVIEW_COMMAND } from "../model/preview";
import { isUnderReview } from "./errands";
import type { RunEvent } from "./events";
import type { Patch } from "./patch";
import type { RunState } from "./state";

const MOST_NAMES = 50;

/** With no path, all pictures are taken again. */
export function askForPictures(run: RunState, paths: readonly string[]): RunEvent[] {
  if (!isUnderReview(run)) refuse("Pictures are taken only while the change waits for its review.");
  if (!run.setup?.profile.preview) refuse(NO_PREVIEW_COMMAND);
  const isAtWork = !run.errands.pictures?.hasEnded;
  const isComing = (path: string): boolean =>
    run.pictures.named.some(({ route }) => route === path) &&
    !run.pictures.pages.some(({ route, before }) => route === path && before);
  return isAtWork && paths.every(isComing) ? [] : [{ type: "pictures.asked", paths: [...paths] }];
}

export function followPictures({ pictures, errands }: RunState, event: RunEvent): Patch {
  const dueAgain = { ...errands, pictures: undefined };
  switch (event.type) {
    case "gate.finished":
      return { pictures: { ...NO_PICTURES, named: pictures.named } };
    case "pages.named":
      return { pictures: { ...pictures, named: withNames(pictures.named, event.paths, "agent") } };
    case "pictures.asked": {
      const named = withNames(pictures.named, event.paths, "person");
      const pages = pictures.pages.filter(({ route }) => event.paths.length > 0 && !event.paths.includes(route));
      // An errand that is under way finishes first, since starting the application again is what takes long.
      const asked = { pictures: { ...pictures, named, pages, isAskedAgain: true } };
      return errands.pictures?.hasEnded ? { ...asked, errands: dueAgain } : asked;
    }
    case "errand.started":
      return event.errand === "pictures" ? { pictures: { ...pictures, isAskedAgain: false } } : {};
    case "errand.ended":
      return event.errand === "pictures" && pictures.isAskedAgain ? { errands: dueAgain } : {};
    case "pictures.planned":
      return { pictures: { ...pictures, plan: event.plan } };
    case "page.pictured": {
      const others = pictures.pages.filter(({ route }) => route !== event.page.route);
      return { pictures: { ...pictures, pages: [...others, event.page] } };
    }
    default:
      return {};
  }
}

/** A page that a person has named stays theirs, whoever names it again. */
function withNames(named: readonly WantedPage[], paths: readonly string[], by: "agent" | "person"): WantedPage[] {
  const isPersons = (route: string): boolean => named.some((page) => page.route === route && page.namedBy === "person");
  const added = [...new Set(paths)].map((route): WantedPage => ({ route, namedBy: isPersons(route) ? "person" : by }));
  const all = [...added, ...named.filter(({ route }) => !paths.includes(route))];
  return all.sort((a, b) => Number(b.namedBy === "person") - Number(a.namedBy === "person")).slice(0, MOST_NAMES);
}
