/** The hooks that would see a commit or a push of the user's own. Holdpoint runs none of them. */
export const SKIPPED_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-push"] as const;
export type HookName = (typeof SKIPPED_HOOKS)[number];

/** A check of this name finds the change staged, as the hook would. */
export const HOOK_CHECK = "pre-commit" satisfies HookName;

export interface SkippedHook {
  name: HookName;
  /** The file that defines it: from the repository's root, unless it lies outside. */
  source: string;
  /** The command that runs it as a check, or why there is none. Only a pre-commit hook has either. */
  offer?: Offer;
}

export type Offer = { command: string } | { obstacle: string };
