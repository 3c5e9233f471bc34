// Prints the JSON Schema of holdpoint.json. `npm run schema` puts it in its file, and a test sees that it is current.
import { z } from "zod";
import { RepositoryConfig } from "../server/repository/profile/repository-config";

const MEANINGS: Record<keyof RepositoryConfig, string> = {
  $schema: "Where this schema is, for editors.",
  install: "Replaces the package manager's install. It alone has the network, and packages' scripts are off.",
  prepare: "Commands that make what the checks need and git doesn't hold, such as generated code.",
  typecheck: 'Replaces the type check. "true" turns it off.',
  test: 'Replaces the test command. "true" turns it off.',
  format: 'Replaces the formatter. The changed files are added at its end. "true" turns it off.',
  preview: 'Starts the web application on the port in $PORT, for a preview. "true" turns it off.',
  checks: 'Further commands that must exit 0, by name. "lint" replaces the detected one.',
  elsewhere: "Suites that run elsewhere and not in the gate: names of package scripts, or paths of tests or packages.",
  protect: "Paths that no change may touch, written as in .gitignore.",
  limits: "Defaults for the project's tasks, as totals for a run. Null means no cap.",
  policy: "Rules for every task. They can only tighten those of the project's Settings.",
};

function configSchema(): object {
  const { properties = {}, ...rest } = z.toJSONSchema(RepositoryConfig, { io: "input", target: "draft-7" });
  const described = Object.entries(MEANINGS).map(([key, description]) => [
    key,
    { description, ...(properties[key] as object) },
  ]);
  // The last two are VS Code's.
  return {
    title: "holdpoint.json",
    ...rest,
    properties: Object.fromEntries(described) as object,
    allowComments: true,
    allowTrailingCommas: true,
  };
}

console.log(JSON.stringify(configSchema(), null, 2));
