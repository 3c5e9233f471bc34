const PROSE = /\.(md[cx]?|markdown|rst|adoc|asciidoc|te?xt)$/i;
const BARE_NAME = /(^|\/)(README|CHANGE(S|LOG)|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|INSTALL|TODO)[\w-]*$/i;

/** Whether a file is written for people, so that it may underline its titles and show abridged code. */
export function isProse(path: string): boolean {
  return PROSE.test(path) || BARE_NAME.test(path);
}
