import { kindByName, readGitAddress } from "./forge/sites";

export interface Pushed {
  /** The remote's address, as git has it. */
  address: string;
  branch: string;
  /** The branch to merge it into. Null leaves that to the server. */
  into: string | null;
  /** What the server printed. */
  output: string;
}

/** Where to open the pull request. A link made here can name the target; a server's own always assumes its default branch. */
export function pullRequestLink(pushed: Pushed): string | null {
  return linkByHostName(pushed) ?? printedLink(pushed.output);
}

function linkByHostName({ address, branch, into }: Pushed): string | null {
  const { front, path = "" } = readGitAddress(address) ?? {};
  const kind = front && kindByName(front.hostname);
  if (!kind) return null;
  const inPath = (name: string): string => name.split("/").map(encodeURIComponent).join("/");
  const page = `${front.origin}/${inPath(path)}`;
  if (kind === "gitlab") {
    const query = new URLSearchParams({ "merge_request[source_branch]": branch });
    if (into) query.set("merge_request[target_branch]", into);
    return `${page}/-/merge_requests/new?${query.toString()}`;
  }
  const compare = `${page}/compare/${into ? `${inPath(into)}...` : ""}${inPath(branch)}`;
  return kind === "github" ? `${compare}?expand=1` : compare;
}

function printedLink(output: string): string | null {
  const [, link] =
    /^remote:\s+(https?:\/\/[^\s@/]+\/\S*\/(?:pulls?|pull-requests|merge_requests|compare)\/\S+)/m.exec(output) ?? [];
  return link ?? null;
}
