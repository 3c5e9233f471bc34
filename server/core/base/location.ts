// A project's location is a folder on the machine that runs Holdpoint, or the URL of a remote.

/** With a scheme, or like scp's `git@host:path`. */
export function isRemoteUrl(location: string): boolean {
  return /^([a-z][a-z0-9+.-]*:\/\/|[^\s/@]+@[^\s/:]+:)/i.test(location);
}

/** What `git clone` would call its folder. */
export function repositoryName(location: string): string {
  const parts = location.replace(/\/?\.git$/, "").split(isRemoteUrl(location) ? /[/:]/ : "/");
  return parts.findLast(Boolean) ?? location;
}

/** Without the spaces and quotes that come along when a path or a URL is pasted. */
export function unquoted(typed: string): string {
  return typed.trim().replace(/^(["'])(.*)\1$/, "$2");
}
