import { stampOf } from "../config/edit-settings";
import { applyChange, readKeys, type Saved, type SavedChange } from "../config/stored-settings";
import { applyEdits, type Edit } from "../core/base/edits";
import { UserFacingError } from "../core/base/errors";
import { forField, refuseField } from "../core/base/faults";
import type { PullSettings } from "../core/model/delivery";
import type { ForgeRepository, ForgeSite } from "../core/model/forge";
import type { ForgeTrial } from "../core/views/forge-trial";
import { unless } from "../landing/forge/faults";
import type { Forge } from "../landing/forge/forge";
import { locateForge } from "../landing/forge/locate";
import { Remote } from "../landing/forge/remote";
import { keyNameOf, parseSite } from "../landing/forge/sites";
import type { ForgeToken } from "../landing/forge/token";
import type { App } from "../runner/app";
import { getProject, type Project } from "../store/projects";
import { editProject } from "./edit-project";
import { repositoryOf } from "./issues";

/** The value, or what a person can do about its absence. */
async function orProblem<T>(finding: Promise<T>): Promise<[T, null] | [null, string]> {
  try {
    return [await finding, null];
  } catch (error) {
    if (error instanceof UserFacingError) return [null, error.message];
    throw error;
  }
}

export async function isOnForge(app: App, project: Project): Promise<boolean> {
  const [repository] = await orProblem(repositoryOf(app, project));
  return repository !== null;
}

export interface FoundForge {
  repository: ForgeRepository | null;
  /** Why there is no repository or, if there is one, no token. */
  problem: string | null;
  tokenFrom: ForgeToken["from"] | null;
  /** Of the token in Settings, if there is one. */
  stamp: string | null;
}

/** It asks no server. */
export async function findForge(app: App, project: Project): Promise<FoundForge> {
  const [repository, whyNone] = await orProblem(repositoryOf(app, project));
  if (!repository) return { repository, problem: whyNone, tokenFrom: null, stamp: null };
  const [token, problem] = await orProblem(app.forges.tokenFor(repository));
  const stamp = stampOf(readKeys(app.config.home)[keyNameOf(repository)]) ?? null;
  return { repository, problem, tokenFrom: token?.from ?? null, stamp };
}

/** What a form holds. Only the values that `edits` names count. */
export interface ForgeChange {
  settings: { pullRequests: PullSettings };
  /** It is for the forge that the form names or, if that names none, for the one that it shows. */
  token?: { text: string; shown: ForgeSite | null; was: string | null };
  edits: Edit[];
}

/** The project as it would be, and the forge that it would be on. */
async function tryChange(app: App, project: Project, change: ForgeChange): Promise<[Project, ForgeSite | null]> {
  const { pullRequests } = applyEdits(project, change, change.edits).settings;
  const named = pullRequests?.forge ? parseSite(pullRequests.forge) : null;
  if (pullRequests?.forge && !named)
    refuseField(["address"], "Give the address of the forge's front page, such as https://git.example.com.");
  const changed = { ...project, settings: { ...project.settings, pullRequests } };
  if (pullRequests?.fork && pullRequests.fork !== project.settings.pullRequests?.fork) {
    const clone = await app.clones.open(project.location);
    await forField(["fork"], () => locateForge(app.config, clone, project.target, pullRequests));
  }
  if (!change.token) return [changed, null];
  const site = await forField(["token"], () => repositoryOf(app, changed));
  const meant = change.settings.pullRequests.forge ? parseSite(change.settings.pullRequests.forge) : change.token.shown;
  if (!meant || keyNameOf(meant) !== keyNameOf(site))
    refuseField(["token"], `This token would go to ${site.url}: save the rest first, and then give it again.`);
  return [changed, site];
}

/** Replaces or removes a token, unless someone else has changed it since its stamp `was` shown. */
export function withToken(site: ForgeSite, token: string | null, was: string | null): (saved: Saved) => Saved {
  const name = keyNameOf(site);
  return (saved) => {
    const [present, wanted] = [saved.keys[name], token].map((key) => ({ keys: { token: stampOf(key) } }));
    applyEdits(present, wanted, [{ path: ["keys", "token"], was }]);
    return applyChange(saved, { name, key: token });
  };
}

/** Whatever can be refused is refused before either the project or the token is saved. */
export async function saveForge(
  app: App & { save(change: SavedChange): Promise<void> | void },
  projectId: string,
  change: ForgeChange,
): Promise<Project> {
  const [, site] = await tryChange(app, await getProject(app.store.database, projectId), change);
  const { settings, token, edits } = change;
  if (site && token) {
    // The stamp of another forge's token says nothing of this one's.
    const isShown = token.shown && keyNameOf(token.shown) === keyNameOf(site);
    await app.save(isShown ? withToken(site, token.text, token.was) : { name: keyNameOf(site), key: token.text });
  }
  return editProject(app, projectId, { settings }, edits);
}

/** Tries the project's forge, as it is or after a change. It saves nothing, here or there. */
export async function testForge(app: App, saved: Project, change?: ForgeChange): Promise<ForgeTrial> {
  const [{ location, target, settings }] = change ? await tryChange(app, saved, change) : [saved];
  const clone = await app.clones.open(location);
  const { repository, fork, pushTo } = await locateForge(app.config, clone, target, settings.pullRequests);
  const ask = async (forge: Forge): Promise<Pick<ForgeTrial, "account" | "missing">> => ({
    account: await unless(["permission"], forge.account()),
    missing: await forge.missingPermissions(),
  });
  const push = async (): Promise<string | null> =>
    (await Remote.of(clone, pushTo, "push")).whyNoPush(await clone.fetchTip(target));
  // A line of its own has no answers from before.
  const token = change?.token?.text ?? (await app.forges.tokenFor(repository)).token;
  const answers = await app.forges.tryOut(repository, token, ask);
  const [refusal, problem] = await orProblem(push());
  return { repository, fork, ...answers, pushProblem: refusal ?? problem };
}
