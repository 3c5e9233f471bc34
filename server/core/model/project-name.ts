import { z } from "zod";
import { isRemoteUrl } from "../base/location";

const LONGEST = 80;

export const ProjectName = z
  .string()
  .transform((typed) => typed.trim().replace(/\s+/g, " "))
  .pipe(
    z
      .string()
      .min(1, "The name is empty: type one.")
      .max(LONGEST, `Keep the name to ${LONGEST} characters.`)
      .regex(/^\P{Cc}*$/u, "The name holds a control character: take it out."),
  );

interface Named {
  name: string;
  location: string;
}

/** Its name or, if another of `all` has that too, "shop (acme)": with as little of its location as tells them apart. */
export function distinctName(project: Named, all: readonly Named[]): string {
  const { name, location } = project;
  const others = all.filter((other) => other.name === name && other.location !== location);
  if (others.length === 0) return name;
  const own = placeOf(project);
  for (let parts = 1; parts <= own.length; parts++) {
    const end = own.slice(-parts).join("/");
    if (others.every((other) => placeOf(other).slice(-parts).join("/") !== end)) return `${name} (${end})`;
  }
  return `${name} (${location})`;
}

/** The parts of its location, without a last one that only repeats the name. */
function placeOf({ name, location }: Named): string[] {
  const parts = location
    .replace(/\/?\.git$/, "")
    .split(isRemoteUrl(location) ? /[/:@]/ : "/")
    .filter(Boolean);
  return parts.at(-1) === name ? parts.slice(0, -1) : parts;
}
