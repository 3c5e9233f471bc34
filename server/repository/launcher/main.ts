import { messageOf } from "../../core/base/errors";
import { launchGit } from "./launch-git";
import type { Reply, Request } from "./launcher";

// The launcher's own process. It must stay small, so it loads next to nothing.

const reply = (message: Reply): void => void process.send?.(message);

process.on("message", ({ id, call }: Request) => {
  launchGit(call).then(
    (result) => reply({ id, result }),
    (error: unknown) => reply({ id, problem: messageOf(error) }),
  );
});

// It ends with its parent and no sooner: a parent that is stopping on a signal to the whole group still needs git.
process.on("disconnect", () => process.exit());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => undefined);
