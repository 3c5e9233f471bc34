import { posix } from "node:path";
import { dependenciesOf, type Package, type Packages } from "./packages";
import { stepsOf, stepsOfScript, type ShellStep } from "./scripts";

const VITE_SERVER = /^vite( (dev|serve|preview)\b| -|$)/;

/**
 * Development servers, since they need no build and do without the network. Libraries depend on these packages too, so
 * `sign` is a file that only an application has.
 */
const FRAMEWORKS = [
  {
    dependency: "next",
    sign: /^(src\/)?(app|pages)\//,
    server: /^next( (dev|start)\b| -|$)/,
    command: "next dev",
    // With no sandbox, it would otherwise be open to the whole network.
    flags: "--hostname localhost",
  },
  { dependency: "nuxt", sign: /^nuxt\.config\./, server: /^nux[it] (dev|preview)\b/, command: "nuxt dev" },
  { dependency: "astro", sign: /^astro\.config\./, server: /^astro (dev|preview)\b/, command: "astro dev" },
  { dependency: "@sveltejs/kit", sign: /^src\/routes\//, server: VITE_SERVER, command: "vite dev" },
  { dependency: "vite", sign: /^index\.html$/, server: VITE_SERVER, command: "vite" },
];

const OWN_ADDRESS = / (-p|-H|--port|--host|--hostname|--open|-o|--(experimental-)?https)([ =](?!-)\S+)?(?= |$)/g;
const NOT_AN_APP = /(^|\/)(examples?|templates?|(__)?(fixtures?|tests?)(__)?|e2e)(\/|$)/;
const SIDE_SHOW = /(^|\/)(docs?|website|playground|storybook|admin)(\/|$)/;

/** The steps that start the project's web application. Of several, it is the top package's or the likeliest member's. */
export function detectPreview(packages: Packages): ShellStep[] {
  const members = packages.members.filter(({ folder }) => !NOT_AN_APP.test(folder));
  const isAside = ({ folder }: Package): number => Number(SIDE_SHOW.test(folder));
  for (const owner of [packages.top, ...members.toSorted((a, b) => isAside(a) - isAside(b))]) {
    const steps = serverOf(owner, packages);
    if (steps.length > 0) return steps;
  }
  return [];
}

function serverOf(owner: Package, packages: Packages): ShellStep[] {
  const scripted = (owner.scripts.dev ? stepsOfScript(owner, "dev", packages) : []).filter(
    ({ cwd, words }) => cwd === owner.folder && !/^(docker|podman)/.test(words[0] ?? ""),
  );
  const last = scripted.findIndex((step) => frameworkOf(step));
  if (last !== -1) return scripted.slice(0, last + 1);

  const files = [...packages.paths].map((path) => posix.relative(owner.folder, path));
  const framework = FRAMEWORKS.find(
    ({ dependency, sign }) => dependency in dependenciesOf(owner) && files.some((path) => sign.test(path)),
  );
  return framework ? stepsOf(framework.command, owner.folder, packages) : [];
}

function frameworkOf({ words }: ShellStep): (typeof FRAMEWORKS)[number] | undefined {
  return FRAMEWORKS.find(({ server }) => server.test(words.join(" ")));
}

/** A preview listens on `$PORT`, and most frameworks' servers have to be told so. */
export function onGivenPort(step: ShellStep): ShellStep {
  const framework = frameworkOf(step);
  if (!framework || /\$\{?PORT\b/.test(step.text)) return step;
  return {
    ...step,
    text: [step.text.replace(OWN_ADDRESS, ""), framework.flags ?? [], "--port $PORT"].flat().join(" "),
  };
}
