import { FindingKind, type Candidate, type Finding } from "../core/model/verdict";
import type { ChangedFile, Clone } from "../repository/clone";
import { readChange } from "./change";
import { findChangedTests } from "./changed-tests";
import { readChangedTexts } from "./changed-texts";
import { findWeakenedConfig } from "./config/find";
import { findDependencyChanges } from "./dependencies";
import { findElisions } from "./elided";
import { findEscapes } from "./escapes/find";
import { compareExports } from "./exports";
import { findSwappedPackages } from "./lockfiles";
import { findInPaths } from "./paths";
import { compareWithPlan } from "./plan";
import { findSchemaChanges } from "./schema";
import { findSecrets } from "./secrets";
import { findChangedSnapshots } from "./snapshots";

export interface FindingsRequest {
  clone: Clone;
  candidate: Candidate;
  /** Listed with renames. */
  files: readonly ChangedFile[];
  plannedFiles: readonly string[] | null;
}

/** Every finding that needs no test report, weakenings first. It reads blobs, and runs nothing of the repository's. */
export async function findInChange({ clone, candidate, files, plannedFiles }: FindingsRequest): Promise<Finding[]> {
  const change = await readChange(clone, candidate, files);
  const exports = await compareExports(change);
  const texts = await readChangedTexts(clone, candidate, files);
  const secrets = await findSecrets(clone, candidate.base, texts);
  const findings = [
    ...findEscapes(change),
    ...(await findChangedTests(change, exports.renamed)),
    ...(await findChangedSnapshots(change)),
    ...(await findWeakenedConfig(change)),
    ...findSwappedPackages(texts),
    ...secrets.findings,
    ...findElisions(texts),
    ...exports.findings,
    ...findDependencyChanges(change),
    ...findSchemaChanges(change),
    ...findInPaths(files),
    ...(plannedFiles ? compareWithPlan(files, plannedFiles) : []),
  ].map((finding) => ({ ...finding, message: secrets.hide(finding.message) }));
  const rank = ({ kind }: Finding): number => FindingKind.options.indexOf(kind);
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()].sort(
    (a, b) => rank(a) - rank(b) || a.file.localeCompare(b.file, "en") || (a.line ?? 0) - (b.line ?? 0),
  );
}
