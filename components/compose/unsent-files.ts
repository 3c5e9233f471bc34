import { keyOf, setAtRisk } from "../data/storage";
import { keepDraft, readDraft, readText } from "../data/use-stored";

export interface Upload {
  name: string;
  base64: string;
  /** Set for an image that the page can show. The server goes by the bytes. */
  imageType?: string;
}

// Files are too large for the storage that holds drafts. They go to IndexedDB, and the draft holds the id of their record.

const TABLE = "files";
const KEPT_MS = 30 * 24 * 60 * 60_000;

const inMemory = new Map<string, Upload[]>();
let opening: Promise<IDBDatabase> | undefined;

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error("The browser's storage failed."));
  });
}

async function table(): Promise<IDBObjectStore> {
  if (!opening) {
    const request = indexedDB.open("holdpoint");
    request.onupgradeneeded = () => request.result.createObjectStore(TABLE);
    opening = resultOf(request);
  }
  return (await opening).transaction(TABLE, "readwrite").objectStore(TABLE);
}

export const pointerOf = (draft: string): string => `files:${draft}`;

export const isPointer = (key: string): boolean => key.includes(`:${pointerOf("")}`);

/** Removes the files that a pointer names. */
export function forgetRecord(id: string): void {
  inMemory.delete(id);
  // Where the storage can't be opened, it has no such record either.
  table().then(
    (records) => records.delete(id),
    () => undefined,
  );
}

/** The files that are attached to a draft. Undefined if it has none, and a promise if they have yet to be read. */
export function unsentFiles(draft: string): Upload[] | Promise<Upload[]> | undefined {
  const id = readText(readDraft(pointerOf(draft)));
  if (!id) return undefined;
  return (
    inMemory.get(id) ??
    table()
      .then((records) => resultOf(records.get(id) as IDBRequest<Upload[] | undefined>))
      .then(
        (files = []) => files,
        () => [],
      )
  );
}

/** Null forgets them. */
export function keepFiles(draft: string, files: Upload[] | null): void {
  const old = readText(readDraft(pointerOf(draft)));
  if (!old && !files) return;
  // It starts with the time, by which the records of drafts that were never sent are dropped.
  const id = `${Date.now()} ${Math.random()}`;
  const risk = keyOf(`attaching:${draft}`);
  inMemory.delete(old);
  if (files) inMemory.set(id, files);
  keepDraft(pointerOf(draft), files && id, "browser");
  setAtRisk(risk, files !== null);
  table()
    .then((records) => {
      records.delete(old);
      records.delete(IDBKeyRange.upperBound(String(Date.now() - KEPT_MS)));
      if (files) records.put(files, id);
      records.transaction.oncomplete = () => setAtRisk(risk, false);
    })
    // They are still in memory, and the browser asks before it would lose them.
    .catch(() => undefined);
}
