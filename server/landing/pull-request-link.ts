import parseGitUrl from "git-url-parse";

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
  const page = repositoryPage(address);
  if (!page) return null;
  const host = page.hostname;
  if (/\bgitlab\b/.test(host)) {
    const query = new URLSearchParams({ "merge_request[source_branch]": branch });
    if (into) query.set("merge_request[target_branch]", into);
    return `${page.href}/-/merge_requests/new?${query.toString()}`;
  }
  const inPath = (name: string): string => name.split("/").map(encodeURIComponent).join("/");
  const compare = `${page.href}/compare/${into ? `${inPath(into)}...` : ""}${inPath(branch)}`;
  if (/\bgithub\b/.test(host)) return `${compare}?expand=1`;
  return /\b(gitea|forgejo|codeberg)\b/.test(host) ? compare : null;
}

function repositoryPage(address: string): URL | null {
  try {
    const { protocol, resource, port, pathname } = parseGitUrl(address);
    // GitHub and GitLab offer ssh on port 443 under these names. A name like "github.com-work" is an ssh alias.
    const host = resource.replace(/^(alt)?ssh\./, "");
    if (!/\.[a-z]+$/i.test(host)) return null;
    const origin = protocol.startsWith("http") ? `${protocol}://${host}${port ? `:${port}` : ""}` : `https://${host}`;
    return new URL(pathname.replace(/(\.git)?\/*$/, ""), origin);
  } catch {
    // git takes addresses that are no URL, such as those of remote helpers.
    return null;
  }
}

function printedLink(output: string): string | null {
  const [, link] =
    /^remote:\s+(https?:\/\/[^\s@/]+\/\S*\/(?:pulls?|pull-requests|merge_requests|compare)\/\S+)/m.exec(output) ?? [];
  return link ?? null;
}
