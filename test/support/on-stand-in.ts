import { cheapParts } from "./cheap-parts";
import { startHoldpoint } from "./holdpoint";
import { temporaryFolder } from "./machine";
import { finish, plan, write } from "./model-server";
import { NOTES } from "./scripts";

/** A server whose project is on a stand-in forge, which `start` is to start. Git goes to a bare repository instead. */
export async function startOnStandIn(start, parts = cheapParts()) {
  const gitDir = temporaryFolder("forge");
  const forge = await start(gitDir);
  const { kind, url, path } = forge.repository;
  const env = () => ({ HOLDPOINT_FORGE: `${kind}:${url}`, HOLDPOINT_FORGE_TOKEN: forge.token });
  const app = await startHoldpoint({ files: NOTES, parts, env });
  const { git } = app.repository;
  git("clone", "--quiet", "--bare", ".", gitDir);
  git("config", `url.${gitDir}.insteadOf`, `${url}/${path}.git`);
  git("remote", "add", "--fetch", "origin", `${url}/${path}.git`);
  return {
    app,
    forge,
    async openPull() {
      const script = [plan("notes.txt"), write("notes.txt", "two\n"), finish("Two.", "Say two")];
      return app.answer(await app.run(script, { land: "pr" }), "approve");
    },
    async close() {
      await app.close();
      await forge.close();
    },
  };
}
