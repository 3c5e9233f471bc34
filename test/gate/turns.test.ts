import { expect, test, vi } from "vitest";
import { saveToFiles } from "../../server/config/stored-settings";
import { Turns } from "../../server/gate/turns";
import { temporaryFolder } from "../support/machine";

test("heavy checks take turns, and one that is cancelled while it waits gives up its place", async () => {
  const home = temporaryFolder("data");
  saveToFiles(home, { settings: { parallelChecks: 2 } });
  const [started, progress, ends] = [[], [], {}];
  const cancel = new AbortController();
  const turns = new Turns(home);
  const check = (name, signal) =>
    turns.take({ signal, onProgress: () => progress.push(name) }, () => {
      started.push(name);
      return new Promise((resolve) => (ends[name] = resolve));
    });
  const [a, b, c, d] = [check("a"), check("b"), check("c", cancel.signal), check("d")];
  await vi.waitFor(() => expect(started).toEqual(["a", "b"]));

  cancel.abort();
  await expect(c).rejects.toThrow("aborted");
  expect(started).toEqual(["a", "b"]);
  ends.a();
  await vi.waitFor(() => expect(started).toEqual(["a", "b", "d"]));

  expect(progress).toEqual(["c", "d"]);
  ends.b();
  ends.d();
  await Promise.all([a, b, d]);
});
