import { forgetRecord, isPointer } from "../compose/unsent-files";
import { client } from "./api";
import { parse } from "./storage";
import { forgetKey, keptKeys, readText } from "./use-stored";

/** The name of whatever is kept about a run or a project has its id, after a colon. So does a checkpoint's own id. */
const ID = /(?<=:)[2-9a-z]{10}(?!\w)/g;
const AT_A_TIME = 200;

/** Removes all that anyone has left unsent in this browser about runs and projects that have been deleted. */
export async function forgetDeleted(): Promise<void> {
  const ids = [...new Set(keptKeys().flatMap((key) => key.match(ID) ?? []))];
  for (let start = 0; start < ids.length; start += AT_A_TIME) {
    const deleted = await client.data.deletedAmong.query({ ids: ids.slice(start, start + AT_A_TIME) });
    for (const key of keptKeys().filter((kept) => deleted.some((id) => kept.includes(`:${id}`)))) {
      for (const storage of isPointer(key) ? [localStorage, sessionStorage] : [])
        forgetRecord(readText(parse(storage.getItem(key))));
      forgetKey(key);
    }
  }
}
