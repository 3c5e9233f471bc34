import MarkdownIt from "markdown-it";

// Only what is listed is read as markup. HTML, links and images stay the text that they were written as.
export const parser = new MarkdownIt("zero", { breaks: true }).enable([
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
