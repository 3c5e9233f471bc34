import { posix } from "node:path";
import { dependenciesOf, type Package, type Packages } from "./packages";
import { stepsOf, type ShellStep } from "./scripts";

/** Each command takes files, and passes over those that it doesn't know or that the repository tells it to ignore. */
const FORMATTERS = [
  {
    dependency: "prettier",
    settings: /^(\.prettierrc|prettier\.config\.)/,
    call: /\bprettier /,
    command: "prettier --write --ignore-unknown",
  },
  {
    dependency: "@biomejs/biome",
    settings: /^\.?biome\.jsonc?$/,
    call: /\bbiome (format|check|ci)\b/,
    command: "biome format --write --files-ignore-unknown=true --no-errors-on-unmatched",
  },
  {
    dependency: "oxfmt",
    settings: /^\.oxfmtrc\./,
    call: /\boxfmt\b/,
    command: "oxfmt --no-error-on-unmatched-pattern",
  },
];

/** The formatter of the top package, or else that of each member. Installed is not enough: it must be in use. */
export function detectFormat(packages: Packages): ShellStep[] {
  const shared = formatterOf(packages.top, packages);
  return shared.length > 0 ? shared : packages.members.flatMap((member) => formatterOf(member, packages));
}

function formatterOf(owner: Package, packages: Packages): ShellStep[] {
  const folders = [owner.folder, packages.top.folder, "."];
  const nearby = [...packages.paths].filter((path) => folders.includes(posix.dirname(path)));
  const installed = FORMATTERS.filter(({ dependency }) => dependency in dependenciesOf(owner));
  const formatter =
    installed.find(({ call }) => Object.values(owner.scripts).some((script) => call.test(script))) ??
    installed.find(({ settings }) => nearby.some((path) => settings.test(posix.basename(path)))) ??
    installed.find(({ dependency }) => dependency === "prettier" && owner.prettier !== undefined);
  return formatter ? stepsOf(formatter.command, owner.folder, packages) : [];
}
