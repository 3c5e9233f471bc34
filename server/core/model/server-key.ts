/** A change of the compatible server's address, and the key that there is. */
export interface Move {
  from: string | null | undefined;
  to: string | null | undefined;
  isSaved: boolean;
  /** The variable that holds a key, if one does. */
  variable: string | null | undefined;
}

export function originOf(url: string | null | undefined): string | null {
  return url && URL.canParse(url) ? new URL(url).origin : null;
}

/**
 * What a person must agree to when they give another address and no new key. A saved key belongs to the server that it was
 * entered for. One that was entered for none, or comes from the environment, would go to the new one.
 */
export function consentForKey(move: Move): { sends: boolean; words: string } | null {
  const from = originOf(move.from);
  const to = originOf(move.to);
  if (from === to) return null;
  const forgets = move.isSaved && from !== null;
  if (to && move.variable) {
    const words = `Send the key in ${move.variable} to ${to}${forgets ? ", and forget the saved one" : ""}`;
    return { sends: true, words };
  }
  if (forgets) return { sends: false, words: `Forget the saved key, which is for ${from}` };
  return move.isSaved ? { sends: true, words: `Send the saved key to ${to}` } : null;
}
