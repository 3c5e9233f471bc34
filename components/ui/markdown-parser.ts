import MarkdownIt from "markdown-it";

export type Parser = InstanceType<typeof MarkdownIt>;

// Only what is listed is read as markup. HTML, links and images stay the text that they were written as.
const MARKUP = ["backticks", "blockquote", "emphasis", "escape", "fence", "heading", "hr", "list", "newline", "table"];

export function createParser(): Parser {
  const created = new MarkdownIt("zero", { breaks: true }).enable(MARKUP);
  // The underscores of src/__tests__/a.ts are part of a path, and no emphasis.
  created.inline.ruler.before("emphasis", "path", (state, silent) => {
    const [underscores] = /^_+(?=[\w-]*(?:\/|\.\w))/.exec(state.src.slice(state.pos, state.pos + 100)) ?? [];
    if (!underscores) return false;
    if (!silent) state.pending += underscores;
    state.pos += underscores.length;
    return true;
  });
  // A model's heading is no part of the page's outline.
  created.renderer.rules.heading_open = () => "<p><strong>";
  created.renderer.rules.heading_close = () => "</strong></p>";
  return created;
}

export const parser = createParser();
