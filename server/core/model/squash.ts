import type { Identity, ReviewedBranch } from "./commit";

export interface BranchCommit {
  author: Identity;
  message: string;
  /** Those that git finds at the message's end, as they stand there. */
  trailers: string;
}

const CO_AUTHOR = /^Co-authored-by:\s*(.*?)\s*<(.+)>/i;

/** One commit that says all that these did, oldest first: their words, their trailers and who wrote them. */
export function squash(commits: readonly [BranchCommit, ...BranchCommit[]]): Omit<ReviewedBranch, "branch" | "commit"> {
  const [first, ...later] = commits;
  const trailers = commits.flatMap(trailersOf);
  const credited = trailers.flatMap((line) => {
    const [, name = "", email] = CO_AUTHOR.exec(line) ?? [];
    return email ? { name, email } : [];
  });
  const people = [first.author, ...credited, ...later.map(({ author }) => author)];
  const coAuthors = people.filter(
    ({ email }, index) =>
      index > 0 && people.findIndex((other) => other.email.toLowerCase() === email.toLowerCase()) === index,
  );
  const added = coAuthors.filter((person) => !credited.includes(person));
  const ending = new Set([...trailers, ...added.map(creditOf)]);
  const paragraphs = [wordsOf(first), ...later.map((commit) => `- ${wordsOf(commit)}`), [...ending].join("\n")];
  return {
    author: first.author,
    coAuthors: coAuthors.length > 0 ? coAuthors : undefined,
    message: later.length === 0 ? first.message : paragraphs.filter(Boolean).join("\n\n"),
  };
}

/** Another message for the same work, which still credits all who wrote it. */
export function withMessage({ coAuthors = [] }: Pick<ReviewedBranch, "coAuthors">, message: string): string {
  const uncredited = coAuthors.filter(({ email }) => !message.includes(`<${email}>`));
  return [message, uncredited.map(creditOf).join("\n")].filter(Boolean).join("\n\n");
}

function creditOf({ name, email }: Identity): string {
  return `Co-authored-by: ${name} <${email}>`;
}

/** A trailer goes on over the lines that begin with a space. */
function trailersOf({ trailers }: BranchCommit): string[] {
  return trailers.split(/\n(?![ \t])/).filter(Boolean);
}

/** Git sees trailers only in a message's last paragraph, so they move there. Other lines among them, as "Fixes #1", stay. */
function wordsOf({ message, trailers }: BranchCommit): string {
  const last = message.lastIndexOf("\n\n");
  if (last < 0 || !trailers) return message;
  const moved = new Set(trailers.split("\n"));
  const kept = message
    .slice(last)
    .split("\n")
    .filter((line) => !line || !moved.has(line));
  return (message.slice(0, last) + kept.join("\n")).trimEnd();
}
