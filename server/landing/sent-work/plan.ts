import type { Landing } from "../../core/model/commit";
import { concerns } from "../../core/model/conflict";
import type { Clone } from "../../repository/clone";
import { copyObjects } from "../../repository/copy-objects";
import { git } from "../../repository/git";
import { blobOid } from "../../repository/known-objects";
import { recordWorkingTree, stagedChanges } from "../../repository/working-tree";
import { refuseConflicts } from "../obstacles";
import { rebaseChange } from "../rebase";
import type { SentWork } from "../request";
import { filesWithWork, type Standing } from "./files";

// A checkout has three versions of each file: committed, staged and on disk. When the work that was sent from it lands,
// each version first takes in that work, if it lacks it, and then the news: what the landed commit has from elsewhere.
// All of this is worked out on trees in the clone, so a refusal has changed nothing.

export interface TreeMove {
  from: string;
  to: string;
}

export interface Plan {
  /** What the checkout's next commit must hold. */
  tree: string;
  files: TreeMove;
  index: TreeMove;
  /** Whether the sent work is still in the checkout, uncommitted. */
  holdsWork: boolean;
}

export async function planMove(clone: Clone, landing: Landing, sent: SentWork, standing: Standing): Promise<Plan> {
  const { head } = standing;
  const isOnBase = head === landing.base;
  const news = await newsOf(clone, landing, sent, isOnBase);
  const withNews = async (tree: string): Promise<string> => {
    if (!news) return tree;
    const merged = await rebaseChange(clone, { base: news.from, tree }, news.to);
    refuseConflicts(merged.conflicts, `what ${landing.branch} has now`);
    return merged.tree;
  };

  const withWork = isOnBase ? landing.tree : await committedWithWork(clone, sent, head);
  const tree = isOnBase
    ? landing.tree
    : await withoutDropped(clone, landing, await withNews(withWork), news?.to ?? sent.commit);
  const paths = new Set([
    ...(await clone.differing(head, withWork)),
    ...(await clone.differing(head, tree)),
    ...(news ? await clone.differing(news.from, news.to) : []),
  ]);
  const files = await recordWorkingTree(clone, head, paths);
  const { filled, holdsWork } = await filesWithWork(clone, landing, sent, standing, { withWork, files });
  const nextFiles = await withNews(filled);

  const { index, later } = await readIndex(clone, sent, head, paths, files);
  const apart = new Set(await clone.differing(index, files));
  const drafts = later.filter((path) => apart.has(path));
  let nextIndex = await clone.takeFiles(tree, nextFiles, later);
  if (drafts.length > 0) {
    const staged = await clone.takeFiles(head, index, drafts);
    const { ownTree } = await rebaseChange(clone, { base: head, tree: staged }, withWork);
    nextIndex = await clone.takeFiles(nextIndex, await withNews(ownTree), drafts);
  }
  return {
    tree,
    holdsWork,
    files: { from: files, to: await clone.takeFiles(files, nextFiles, [...paths]) },
    index: { from: index, to: await clone.takeFiles(index, nextIndex, [...paths]) },
  };
}

/**
 * What the landed commit has that the sent work lacks: the target's newer commits, and a reviewer's own edits. What a
 * reviewer dropped is no news, so it stays in the checkout. `from` is a commit.
 */
async function newsOf(clone: Clone, landing: Landing, sent: SentWork, isOnBase: boolean): Promise<TreeMove | null> {
  if (isOnBase && !sent.wasHandedBack) return null;
  const base = await git(clone.gitDir, ["merge-base", landing.base, sent.commit]);
  const tree = await clone.treeOf(sent.commit);
  if (base === landing.base && !sent.wasHandedBack) return null;
  const rebased = await rebaseChange(clone, { base, tree }, landing.base);
  const edited = sent.wasHandedBack ? await clone.differing(landing.base, landing.tree) : [];
  const open = rebased.conflicts.filter((conflict) => !edited.some((path) => concerns(conflict, path)));
  refuseConflicts(open, `what ${landing.branch} has now`);
  return { from: sent.commit, to: await clone.takeFiles(rebased.tree, landing.tree, edited) };
}

/** The sent work with whatever has been committed since. Where both changed the same lines, the commit is the later. */
async function committedWithWork(clone: Clone, sent: SentWork, head: string): Promise<string> {
  if (head === sent.head) return clone.treeOf(sent.commit);
  const base = await git(clone.gitDir, ["merge-base", sent.head, head]);
  return (await rebaseChange(clone, { base, tree: await clone.treeOf(head) }, sent.commit)).ownTree;
}

/** A file with nothing committed beyond what was sent is committed as it landed. */
async function withoutDropped(clone: Clone, landing: Landing, tree: string, undropped: string): Promise<string> {
  const later = new Set(await clone.differing(undropped, tree));
  const dropped = (await clone.differing(undropped, landing.tree)).filter((path) => !later.has(path));
  return clone.takeFiles(tree, landing.tree, dropped);
}

/** The index at these paths. `later` are those where something is staged that the sent work has not superseded. */
async function readIndex(
  clone: Clone,
  sent: SentWork,
  head: string,
  paths: ReadonlySet<string>,
  files: string,
): Promise<{ index: string; later: string[] }> {
  const staged = [...(await stagedChanges(clone.repository, head))].filter(([path]) => paths.has(path));
  if (staged.length === 0) return { index: await clone.treeOf(head), later: [] };
  const entries = new Map(staged.flatMap(([path, entry]) => (entry ? [[path, entry] as const] : [])));
  const blobs = [...entries.values()].flatMap(({ mode, oid }) => (mode === "160000" ? [] : oid));
  if (blobs.length > 0) await copyObjects(clone.repository, clone.gitDir, blobs);
  const [committed, onDisk] = await Promise.all([clone.listFiles(head), clone.listFiles(files)]);
  const empty = blobOid(new Uint8Array(), head);
  const later = staged.filter(([path, entry]) => {
    const oid = entry?.oid ?? null;
    if (oid === (onDisk.get(path)?.oid ?? null)) return true;
    // `git add --intent-to-add` stages an empty file.
    return sent.drafts[path] !== oid && (oid !== empty || committed.has(path));
  });
  const pathsOf = (list: typeof staged): string[] => list.map(([path]) => path);
  return { index: await clone.writeEntries(head, pathsOf(staged), entries), later: pathsOf(later) };
}
