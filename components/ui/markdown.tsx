import MarkdownIt from "markdown-it";
import { useMemo, type ReactNode } from "react";

// Only what is listed is read as markup. HTML, links and images stay the text that they were written as.
const parser = new MarkdownIt("zero", { breaks: true }).enable([
  "backticks",
  "emphasis",
  "fence",
  "heading",
  "list",
  "newline",
  "table",
]);
// A model's heading is no part of the page's outline.
parser.renderer.rules.heading_open = () => "<p><strong>";
parser.renderer.rules.heading_close = () => "</strong></p>";

/** What a model wrote, which is Markdown by habit. `inline` reads only code and emphasis, for text within a line. */
export function Markdown({ inline, children }: { inline?: boolean; children: string }): ReactNode {
  const html = useMemo(() => (inline ? parser.renderInline(children) : parser.render(children)), [inline, children]);
  const Element = inline ? "span" : "div";
  return <Element className="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
