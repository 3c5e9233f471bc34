import { fileNameOf, imageTags, type NamedImage } from "../images";

const UPLOAD_HOSTS = /^(private-)?user-images\.githubusercontent\.com$/;
const UPLOAD_PATHS = /^\/(user-attachments\/(assets|files)|storage\/user|[^/]+\/[^/]+\/assets\/\d+)\//;

/** Only in the HTML that GitHub renders do a private repository's images have links that open. They take no token. */
export function imagesIn(html: string, site: string): NamedImage[] {
  return imageTags(html).flatMap((tag) => {
    // GitHub shows an outside image through its proxy, and keeps the first address here.
    const outside = tag["data-canonical-src"];
    const url = URL.parse(outside ?? tag.src ?? "", site);
    if (!url || tag.class?.includes("emoji")) return [];
    const address = !outside && isUpload(url, new URL(site)) ? url.href : null;
    return [{ name: fileNameOf(url), address, isAnonymous: true }];
  });
}

function isUpload(url: URL, site: URL): boolean {
  if (url.username || url.password) return false;
  if (url.origin === site.origin) return UPLOAD_PATHS.test(url.pathname);
  if (url.protocol !== "https:" || url.port !== site.port) return false;
  if (site.host === "github.com") return UPLOAD_HOSTS.test(url.host);
  // Every name under a tenant of ghe.com is GitHub's, while a company may have other machines under its server's.
  return site.host.endsWith(".ghe.com") ? url.host.endsWith(`.${site.host}`) : url.host === `media.${site.host}`;
}
