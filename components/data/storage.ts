/** These are choices about the browser. All else that it keeps belongs to one person. */
const OF_THE_BROWSER = ["notify", "diff-layout"];

let owner: string | undefined;

/** Says who is signed in, so that nobody finds what another person left unsent in this browser. */
export function storeFor(email: string | undefined): void {
  owner = email;
}

export function keyOf(name: string): string {
  return owner && !OF_THE_BROWSER.includes(name) ? `holdpoint/${owner}:${name}` : `holdpoint:${name}`;
}

/** Null removes the entry. Returns false if the storage is full, in which case no older text stays under the key. */
export function write(storage: Storage, key: string, text: string | null): boolean {
  try {
    if (text === null) storage.removeItem(key);
    else storage.setItem(key, text);
    return true;
  } catch {
    storage.removeItem(key);
    return false;
  }
}

/** Null for an entry that is missing or damaged. */
export function parse(text: string | null): unknown {
  try {
    return JSON.parse(text ?? "null");
  } catch {
    return null;
  }
}

const atRisk = new Set<string>();
const askFirst = (event: Event): void => event.preventDefault();

/** While any work exists only in this page's memory, the browser asks before it reloads or closes the page. */
export function setAtRisk(key: string, isAtRisk: boolean): void {
  if (isAtRisk) atRisk.add(key);
  else atRisk.delete(key);
  if (atRisk.size > 0) window.addEventListener("beforeunload", askFirst);
  else window.removeEventListener("beforeunload", askFirst);
}
