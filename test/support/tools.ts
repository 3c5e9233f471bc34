import { plan } from "./model-server";
import { STOP } from "./scripts";

/** Plays calls in the edit phase, and gives what each answered. */
export async function useTools(app, replies, task) {
  const run = await app.run([plan(), { calls: replies.flatMap(({ calls }) => calls) }, STOP], task);
  return { run, results: (await app.events(run, "tool.finished")).slice(1, -1) };
}
