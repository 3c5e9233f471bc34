import { expect, test } from "vitest";
import { ownSecrets, withoutSecrets } from "../../server/config/secrets";
import { saveToFiles } from "../../server/config/stored-settings";
import { temporaryFolder } from "../support/machine";

test("a key is hidden whether it was saved in Settings or given as a variable", () => {
  const home = temporaryFolder();
  const [saved, given] = ["saved-0123456789abcdefghij", "given-jihgfedcba9876543210"];
  saveToFiles(home, { name: "anthropic", key: saved });

  const secrets = ownSecrets(home, { OPENAI_API_KEY: given });

  expect(withoutSecrets(`${saved} and ${given}`, secrets)).toBe("[hidden] and [hidden]");
});
