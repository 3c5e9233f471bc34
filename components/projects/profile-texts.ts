import { InputError, type Fault } from "@/server/core/base/faults";
import { PackageManagerName, type Profile, type ProfileOverrides } from "@/server/core/model/profile";
import type { Texts } from "../data/use-form-draft";
import { linesOf, type Fields } from "../ui/form";

// A project's profile as the texts of its form, and back. Only what differs from what was detected is stored.

const COMMANDS = ["install", "typecheck", "test", "format", "preview"] as const;
const DETECTED_LISTS = ["prepare", "elsewhere"] as const;
const LISTS = ["setUp", "tearDown", "copy", "variables", "downloadHosts", "allowScripts"] as const;

/** A check's two fields. `row` is the name that it was saved under, or a made-up one if it is new. */
export const nameField = (row: string): string => `name:${row}`;
export const commandField = (row: string): string => `check:${row}`;

export function rowsOf(texts: Texts): string[] {
  return [...new Set(Object.keys(texts).flatMap((field) => /^(?:name|check):(.*)$/s.exec(field)?.[1] ?? []))];
}

export function showProfile(saved: ProfileOverrides, detected: Profile): Texts {
  const checks = Object.entries({ ...detected.checks, ...saved.checks });
  return Object.fromEntries<string>([
    ["packageManager", saved.packageManager ?? detected.packageManager.name],
    ["network", saved.network ? "on" : ""],
    ...COMMANDS.map((name) => [name, saved[name] ?? detected[name] ?? ""] as const),
    ...DETECTED_LISTS.map((name) => [name, (saved[name] ?? detected[name] ?? []).join("\n")] as const),
    ...LISTS.map((name) => [name, (saved[name] ?? []).join("\n")] as const),
    ...checks.map(([name]) => [nameField(name), name] as const),
    ...checks.map(([name, command]) => [commandField(name), command] as const),
  ]);
}

export function readProfile(field: Fields, texts: Texts, detected: Profile): ProfileOverrides {
  const corrected = (name: string, found: string | null | undefined): string | undefined =>
    field(name) && field(name) !== found ? field(name) : undefined;
  const listed = (name: string, found: readonly string[] = []): string[] | undefined =>
    linesOf(field(name)).join("\n") === found.join("\n") ? undefined : linesOf(field(name));
  return {
    packageManager: PackageManagerName.optional().parse(corrected("packageManager", detected.packageManager.name)),
    network: field("network") ? true : undefined,
    ...Object.fromEntries(COMMANDS.map((name) => [name, corrected(name, detected[name])])),
    ...Object.fromEntries(DETECTED_LISTS.map((name) => [name, listed(name, detected[name])])),
    ...Object.fromEntries(LISTS.map((name) => [name, listed(name)])),
    checks: Object.fromEntries(
      rowsOf(texts).flatMap((row) => {
        const name = field(nameField(row));
        const command = corrected(commandField(row), detected.checks[name]);
        return name && command ? [[name, command]] : [];
      }),
    ),
  };
}

const EMPTIED = 'The repository gives this command, so it would come back. To turn it off, write "true".';

/** Refuses what would be lost on the way to a profile, so that a form which says "Saved" has been saved as it stood. */
export function requireReadable(texts: Texts, saved: ProfileOverrides, detected: Profile): void {
  const text = (field: string): string => (texts[field] ?? "").trim();
  const faults: Fault[] = [];
  const fault = (field: string, message: string): unknown => faults.push({ path: [field], message });
  for (const name of COMMANDS) if (!text(name) && detected[name] && !saved[name]) fault(name, EMPTIED);

  const names = new Set<string>();
  for (const row of rowsOf(texts)) {
    const name = text(nameField(row));
    const command = text(commandField(row));
    const isDetected = Object.hasOwn(detected.checks, row);
    const isSaved = Object.hasOwn(saved.checks ?? {}, row);
    if (!command) {
      if (isDetected && !isSaved) fault(commandField(row), EMPTIED);
      if (name && !isDetected && !isSaved)
        fault(commandField(row), `Give the command of "${name}", or take its name out.`);
      continue;
    }
    if (!name) fault(nameField(row), "Give this check a name.");
    else if (names.has(name))
      fault(nameField(row), `There is a check called "${name}" already: give this one another name.`);
    names.add(name);
  }
  if (faults.length > 0) throw new InputError(faults);
}
