import { appFolder, surveySite } from "../../preview/pictures/affected";
import { findChromium } from "../../preview/pictures/chromium";
import { Comparison, type Side } from "../../preview/pictures/comparison";
import { Studio } from "../../preview/pictures/studio";
import { previewCommand } from "../previews";
import type { Errand } from "./errand";

export const takePictures: Errand = async ({ app, project, run, workspace, snapshot: gated, signal, record }) => {
  const { clone, machine } = workspace;
  const { base } = gated;
  const profile = { ...gated.profile, preview: await previewCommand(clone, run, project) };
  const snapshot = { ...gated, profile };
  const snapshots = { after: snapshot, before: { base, tree: await clone.treeOf(base), dependencies: base, profile } };
  const open = async (side: Side, signal: AbortSignal): Promise<Studio> =>
    Studio.open({ workspace, snapshot: snapshots[side], signal }, await findChromium(machine, signal));

  const site = await surveySite(clone, snapshot, await appFolder(clone, snapshot));
  const comparison = new Comparison(site, run.pictures, { open, record });
  await comparison.recordPlan();
  if (comparison.open.length > 0) await app.gate.whenIdle(signal, (idle) => comparison.run(idle));
};
