import { useMemo, type ReactNode } from "react";
import { useModule } from "./on-demand";

/**
 * What a model wrote, which is Markdown by habit. `inline` reads only code and emphasis, for text within a line.
 * Until the parser has loaded, the text shows as it was written.
 */
export function Markdown({ inline, children }: { inline?: boolean; children: string }): ReactNode {
  const parser = useModule("markdown", () => import("./markdown-parser")).data?.parser;
  const html = useMemo(
    () => (inline ? parser?.renderInline(children) : parser?.render(children)),
    [parser, inline, children],
  );
  const Element = inline ? "span" : "div";
  if (html === undefined) return <Element className="markdown whitespace-pre-wrap">{children}</Element>;
  return <Element className="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
