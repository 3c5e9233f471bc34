import { citationsIn, percentDecoded, type Citation } from "../../server/core/views/citations";
import { withParams } from "../data/use-address";
import { createParser, type Parser } from "../ui/markdown-parser";

/** Makes links of the citations of these paths. Each address is ours: nothing that the model wrote is followed. */
export function parserWithLinks(runId: string, paths: readonly string[]): Parser {
  const parser = createParser().enable("link");
  const { escapeHtml } = parser.utils;
  const { rules } = parser.renderer;
  const opening = ({ path, lines }: Citation): string =>
    `<a class="link" href="${escapeHtml(withParams(`/runs/${runId}`, { source: path, lines }))}">`;
  const citedBy = (address: string): Citation | undefined => {
    const pieces = citationsIn(percentDecoded(address).replace(/^\//, ""), paths);
    return pieces.length === 1 ? pieces[0]?.citation : undefined;
  };

  let isInLink = false;
  const linked = (words: string): string =>
    citationsIn(words, isInLink ? [] : paths)
      .map(({ text, citation }) => (citation ? `${opening(citation)}${escapeHtml(text)}</a>` : escapeHtml(text)))
      .join("");

  // Any other link stays the text that it was written as.
  parser.validateLink = (address) => citedBy(address) !== undefined;
  rules.link_open = (tokens, at) => {
    isInLink = true;
    const citation = citedBy(String(tokens[at]?.attrGet("href")));
    if (!citation) return "<a>";
    // In [a.ts:12](a.ts), only the words have the line.
    const named = citedBy(tokens[at + 1]?.content ?? "");
    return opening(!citation.lines && named?.path === citation.path ? named : citation);
  };
  rules.link_close = () => {
    isInLink = false;
    return "</a>";
  };
  rules.text = (tokens, at) => linked(tokens[at]?.content ?? "");
  rules.code_inline = (tokens, at) => `<code>${linked(tokens[at]?.content ?? "")}</code>`;
  return parser;
}
