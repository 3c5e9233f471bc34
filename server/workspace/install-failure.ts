import { stripVTControlCharacters } from "node:util";
import { UserFacingError } from "../core/base/errors";
import { keepEnds } from "../core/base/text";
import type { CommandResult } from "../sandbox/command";

const NAME = String.raw`((?:@[\w.~-]+\/)?[\w.~-]+)`;

const CORRUPT =
  /EINTEGRITY|TARBALL_INTEGRITY|BAD_TARBALL_SIZE|Integrity check failed|YN0018|TAR_BAD_ARCHIVE|Z_BUF_ERROR/;

/** What npm, pnpm, yarn and bun say, and what it means for a package. */
const CAUSES: [RegExp, (name: string) => string][] = [
  [
    CORRUPT,
    (name) =>
      `what arrived for ${name} is cut off or does not match its checksum, and was not used: try again, or check the lockfile`,
  ],
  [
    /\bE40[13]\b|FETCH_40[13]|YN0041| - 40[13]$|40[13] (Unauthorized|Forbidden)/m,
    (name) => `the registry refused access to ${name}: check the token in your registry settings`,
  ],
  [
    /ETARGET|NO_MATCHING_VERSION|Couldn't find any versions|YN0082|No version matching/,
    (name) => `the registry has no such version of ${name}: correct the version in the manifest`,
  ],
  [
    /\bE404\b|FETCH_404|Couldn't find package|Response Code: 404| - 404$|404 Not Found/m,
    (name) => `the registry does not have ${name}, or hides it: check its name and your registry settings`,
  ],
  [/ERESOLVE|PEER_DEP_ISSUES/, (name) => `the peer dependencies of ${name} conflict: bring their versions in line`],
  [
    /EALLOW(GIT|REMOTE)/,
    (name) =>
      `npm may not fetch ${name} from outside a registry: set allow-git or allow-remote in the project's .npmrc`,
  ],
  [
    /ENOTFOUND|EAI_AGAIN|ECONNRE(FUSED|SET)|ETIMEDOUT|ConnectionRefused|Could not resolve host/,
    (name) => `the server that has ${name} did not answer: check your network, proxy and registry settings`,
  ],
];

/** Where they name the package. The last is for an address in a registry. */
const MENTIONS = [
  String.raw`requested resource '${NAME}@`,
  String.raw`404 +'${NAME}@`,
  String.raw`No matching version found for ${NAME}@`,
  String.raw`tarball data for ${NAME}@`,
  String.raw`Integrity check failed for (?:tarball: |")${NAME}`,
  String.raw`(?:find package|find any versions for|Refusing to fetch) "${NAME}`,
  String.raw`YN00(?:18|35|41|82): \W*?${NAME}@`,
  String.raw`error: ${NAME}@\S+ failed to resolve`,
  String.raw`peer .* from ${NAME}@`,
  String.raw`(?:GET|request to|checksum for|error(?: Error:)?) "?https?:\/\/[^\s"]*?\/${NAME}(?:\/-\/[^\s"]+)?(?:["\s:]|$)`,
].map((pattern) => new RegExp(pattern, "m"));

export const isCorrupt = ({ exitCode, output }: CommandResult): boolean => exitCode !== 0 && CORRUPT.test(output);

/** Its first line names the package and the cause, where the package manager has. */
export function installFailed({ output, timedOut }: CommandResult, hint?: string): UserFacingError {
  const said = stripVTControlCharacters(output).trim();
  // A warning may tell of another package, or of a request that went through when it was tried again.
  const errors = said.replace(/^\W*(npm )?warn(ing)?\b(?! tarball).*/gim, "").replace(/%2f/gi, "/");
  const name = MENTIONS.map((mention) => mention.exec(errors)?.[1]).find(Boolean);
  const cause = CAUSES.find(([sign]) => sign.test(errors))?.[1](name ?? "a package");
  const why = hint ?? cause ?? "check the project's package manager and your registry settings";
  return new UserFacingError(
    "environment",
    `Installing the dependencies ${timedOut ? "timed out" : "failed"}: ${why}.\n${keepEnds(said, 2000)}`,
  );
}
