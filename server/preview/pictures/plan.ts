import { MOST_PAGES, type LeftOut, type PicturePlan, type WantedPage } from "../../core/model/pictures";
import { Addresses, plainPath } from "./addresses";
import type { Site } from "./affected";

const MOST_LISTED = 100;

/** Which pages to take. No address was found for the routes in `unreachable`, so others get their places. */
export function planPictures(
  { routes, affected }: Site,
  named: readonly WantedPage[],
  unreachable: ReadonlySet<string>,
): Omit<PicturePlan, "warnings"> {
  const addresses = new Addresses([...routes.before, ...routes.after]);
  const chosen = named.slice(0, MOST_PAGES.named);
  // A named path stands for its route only where that has parameters: `/?tab=2` is another page than `/`.
  const isNamed = (route: string): boolean =>
    chosen.some(
      ({ route: path }) => (plainPath(route) ?? route) === (plainPath(route) ? path : addresses.routeOf(path)),
    );
  const others = affected.filter(({ route }) => !isNamed(route));
  const reachable = others.filter(({ route }) => !unreachable.has(route));
  const leftOut: LeftOut[] = [
    ...others.flatMap(({ route }) => (unreachable.has(route) ? { route, why: "parameters" as const } : [])),
    ...[...named.slice(MOST_PAGES.named), ...reachable.slice(MOST_PAGES.affected)].map(({ route }) => ({
      route,
      why: "too_many" as const,
    })),
  ];
  return {
    pages: [...chosen, ...reachable.slice(0, MOST_PAGES.affected)],
    leftOut: leftOut.slice(0, MOST_LISTED),
    unlisted: Math.max(0, leftOut.length - MOST_LISTED),
    lacksRoutes: routes.before.length + routes.after.length === 0,
  };
}
