import { unescape } from "node:querystring";
import MarkdownIt from "markdown-it";
import { fileNameOf, IMAGE_NAME, imageTags, type NamedImage } from "../images";
import type { Api } from "./api";

const markdown = new MarkdownIt({ html: true });

/** An upload is asked of this project by its secret, whichever project its link names. That takes GitLab 17.4. */
export function imagesIn(text: string, { line, path }: Api): NamedImage[] {
  const site = new URL(line.options.site.url);
  const sources = markdown
    .parse(text, {})
    .flatMap((block) => block.children ?? [block])
    .flatMap((token) => {
      if (token.type === "image") return [token.attrGet("src")];
      return token.type.startsWith("html_") ? imageTags(token.content).map(({ src }) => src) : [];
    });
  return sources.flatMap((source): NamedImage[] => {
    const url = source ? URL.parse(String(source), site.href) : null;
    if (!url) return [];
    const name = fileNameOf(url);
    const [, secret, file = ""] = /\/uploads\/([0-9a-f]{32})\/([^/]+)$/.exec(url.pathname) ?? [];
    if (!secret || url.origin !== site.origin) return [{ name, address: null }];
    // Videos are written as images are.
    if (!IMAGE_NAME.test(file)) return [];
    const route = ["projects", path, "uploads", secret, unescape(file)].map(encodeURIComponent).join("/");
    return [{ name, address: `${line.api}/${route}` }];
  });
}
