/** What git and ssh say when a remote can't be read, each with its cause and remedy. The first that matches counts. */
const FAULTS: [said: RegExp, meaning: string][] = [
  [/could not resolve (host|proxy)/i, "its host is unknown. Check the spelling, and this machine's network"],
  [
    /failed to connect|couldn't connect|connection (refused|timed out)|unreachable|no route|^no answer within/i,
    "its server doesn't answer. Check the host and the port, and this machine's network",
  ],
  [
    /host key verification failed/i,
    "ssh doesn't know that server's key, or the key has changed. Connect once with ssh, as the user that Holdpoint runs as",
  ],
  [
    /could not read (username|password)|authentication failed|permission denied \(|returned error: 40[13]/i,
    "it wants a sign-in, or there is no such repository. Check the URL, and give git a credential helper or an ssh key where Holdpoint runs",
  ],
  [
    /repository ('.*' )?not found|could not be found|not appear to be a git repository|is this a git repository/i,
    'there is no repository there, or none that you may read. Give the URL that you would give to "git clone"',
  ],
];

/** git's own words are kept only for a fault that is not known here. */
export function describeRemoteFault(url: string, problem: string): string {
  const known = FAULTS.find(([said]) => said.test(problem));
  if (known) return `${url} can't be read: ${known[1]}.`;
  return `${url} can't be read (${problem}): see that "git ls-remote" reads it without a prompt where Holdpoint runs, then try again.`;
}
