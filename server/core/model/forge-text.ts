/** It has no width, so the text reads the same, but no forge's pattern matches across it. */
const BREAK = "\u200b";

/**
 * Text that can be put on a forge without doing anything there: it mentions nobody, runs no slash command, closes no
 * issue and hides nothing in a comment. Code gets the same, since only a forge knows for sure what it takes for code.
 */
export function inert(text: string): string {
  const plain = text
    .replace(/(?<![a-z\d])@(?=\S)/gi, `@${BREAK}`)
    .replace(/&(?=#|commat;|num;)/gi, `&${BREAK}`)
    .replace(/^([^\S\n]*)\//gm, `$1${BREAK}/`)
    .replace(
      /\b((?:clos|fix|resolv|implement|reopen)\w*)(?=:?\s+(?:issues?\s+)?\S*(?:[#!]|\/(?:issues|work_items)\/(?:incident\/)?|G[HL]-|\[issue:)\d)/gi,
      (word) => [word.slice(0, 1), word.slice(1)].join(BREAK),
    )
    // GitLab closes an issue in Jira by its key. Much else looks like one, so "fix: UTF-8" keeps its form as a title.
    .replace(/\b(?:[Cc]los|[Ff]ix|[Rr]esolv|[Ii]mplement)\w*:? +(?:issues? +)?(?=[A-Z][A-Z\d_]+-\d)/g, `$&${BREAK}`);
  return withFenceClosed(withCommentsShown(plain));
}

export const withCommentsShown = (text: string): string => text.replaceAll("<!--", `<${BREAK}!--`);

/** An open fence would turn all that follows the text into code. */
function withFenceClosed(text: string): string {
  let open: string | null = null;
  for (const [, fence = "", rest = ""] of text.matchAll(/^ {0,3}(`{3,}|~{3,})(.*)$/gm)) {
    if (open === null) open = rest.includes("`") && fence.startsWith("`") ? null : fence;
    else if (fence.startsWith(open) && rest.trim() === "") open = null;
  }
  return open ? `${text}\n${open}` : text;
}

/** Ends each of Holdpoint's comments, unseen. By it, one is not posted twice, nor taken for a reviewer's. */
export const replyMark = (runId: string, round: number, remarkId: string): string =>
  `<!-- holdpoint ${runId} ${round} ${encodeURIComponent(remarkId)} -->`;

export const isReplyOf = (runId: string, text: string): boolean =>
  new RegExp(`<!-- holdpoint ${runId} \\d+ \\S+ -->\\s*$`).test(text);

/** Begins a reply that the forge shows apart from its comment. */
export const linkBack = (url: string): string => `On [this comment](<${url}>):\n\n`;

/** One of Holdpoint's replies without its link back and its mark, which as plain text are only noise. */
export const replyWords = (text: string): string =>
  text
    .slice(0, text.lastIndexOf("<!--"))
    .replace(/^On \[this comment\]\(<\S+>\):/, "")
    .trim();
