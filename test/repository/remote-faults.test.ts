import { expect, test } from "vitest";
import { describeRemoteFault } from "../../server/repository/remote-faults";

const URL = "https://git.example/shop";

test.each([
  [`fatal: unable to access '${URL}/': Could not resolve host: git.example`, "its host is unknown"],
  ["ssh: Could not resolve hostname git.example: Name or service not known", "its host is unknown"],
  ["ssh: connect to host git.example port 22: Connection refused", "doesn't answer"],
  ["Host key verification failed. fatal: Could not read from remote repository.", "that server's key"],
  ["fatal: could not read Username for 'https://git.example': terminal prompts disabled", "wants a sign-in"],
  ["git@git.example: Permission denied (publickey).", "wants a sign-in"],
  [`fatal: repository '${URL}/' not found`, "no repository there"],
  ["fatal: protocol error: bad line length", "(fatal: protocol error: bad line length)"],
])("a remote that can't be read: %s", (problem, words) => {
  expect(describeRemoteFault(URL, problem)).toContain(words);
});
