import { FORGE_NAMES, type ForgeRepository } from "../model/forge";

/** What came of trying a project's forge. */
export interface ForgeTrial {
  repository: ForgeRepository;
  fork: string | null;
  /** Null if the token may not read it. */
  account: string | null;
  /** The permissions that the token or its account lacks. */
  missing: string[];
  /** Why git could not push a branch. */
  pushProblem: string | null;
}

/** In sentences, for a page and for the terminal. */
export function describeTrial({ repository, fork, account, missing, pushProblem }: ForgeTrial): string[] {
  const place = fork ?? repository.path;
  return [
    `${FORGE_NAMES[repository.kind]} at ${repository.url} takes the token${account ? ` of ${account}` : ""}.`,
    ...missing.map((permission) => `Missing for ${repository.path}: ${permission}.`),
    pushProblem
      ? `A git push to ${place} would fail (${pushProblem}): see that git may push there without a prompt.`
      : `git can push to ${place}.`,
  ];
}

export const isFlawless = ({ missing, pushProblem }: ForgeTrial): boolean => missing.length === 0 && !pushProblem;
