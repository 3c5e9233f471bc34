import ts from "typescript";

export interface Comment {
  pos: number;
  end: number;
  /** The token that comes after it. */
  token: ts.Node;
}

/** Comments are what lies between tokens, so text in a string, a template or JSX is never taken for one. */
export function commentsOf(file: ts.SourceFile): Comment[] {
  const comments = new Map<number, Comment>();
  const pending: ts.Node[] = [file];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!ts.isToken(node)) for (const child of node.getChildren(file)) pending.push(child);
    else if (!ts.isJsxText(node)) {
      const trailing = ts.getTrailingCommentRanges(file.text, node.pos) ?? [];
      const leading = ts.getLeadingCommentRanges(file.text, node.pos) ?? [];
      for (const { pos, end } of [...trailing, ...leading]) comments.set(pos, { pos, end, token: node });
    }
  }
  return [...comments.values()].sort((a, b) => a.pos - b.pos);
}

/** Code without what a formatter changes. */
export function squeezed(code: string): string {
  return code.replace(/[\s"'`;,()]/g, "");
}

/** The first line of code from a position on, which is how a comment before it is known again after a move. */
export function lineAfter(text: string, position: number): string {
  return /\S.*/.exec(text.slice(position))?.[0] ?? "";
}
