import type { Step } from "../../project/profile/scripts";

// A workspace shows the change as unstaged, and its git directory is read-only. So a copy of that takes the staging.
const STAGE = `git_copy=$(mktemp -d) && trap 'rm -rf "$git_copy"' EXIT &&
  cp -R "$(git rev-parse --absolute-git-dir)/." "$git_copy" && GIT_WORK_TREE=$(git rev-parse --show-toplevel) &&
  export GIT_WORK_TREE GIT_DIR="$git_copy" && git config user.name Holdpoint &&
  git config user.email holdpoint@localhost && git add --all || exit`;

/** A pre-commit hook mostly looks at the staged files. With none, it would pass any change. */
export function withChangeStaged(step: Step): Step {
  return { ...step, text: `${STAGE}\n(\n${step.text}\n)` };
}
