import MarkdownIt from "markdown-it";

// Only what decides where code is. Emphasis would take the underscores out of `@docs/__rules__.md`.
const parser = new MarkdownIt("zero").enable(["backticks", "blockquote", "code", "escape", "fence", "heading", "list"]);

/** An `@` that doesn't continue a word or a URL, and what follows it up to a space that has no backslash. */
const MENTION = /(?<![A-Za-z\d/+-])@((?:\\ |\S)+)/g;

function proseOf(markdown: string): string {
  const tokens = parser.parse(markdown, {}).flatMap(({ children }) => children ?? []);
  const texts = tokens.flatMap(({ type, content }) => (type === "text" ? [content] : []));
  return texts.join(" ").replace(/<!--.*?-->/gs, " ");
}

/**
 * For each `@path` outside code and comments, the relative paths that it may mean, likeliest first. Only the
 * repository's files can tell whether a full stop or a bracket belongs to the path or to the sentence.
 */
export function importsIn(markdown: string): string[][] {
  return [...proseOf(markdown).matchAll(MENTION)].flatMap(([, mention = ""]) => {
    if (/^[~/]/.test(mention)) return [];
    const whole = mention.replaceAll("\\ ", " ");
    const [start = ""] = whole.split(/[#,;:!?)\]<>|"'*]|(?!\p{ASCII})\p{P}/u);
    return [[...new Set([whole, start].flatMap((path) => [path, path.replace(/\p{P}{1,5}$/u, "")]))]];
  });
}
