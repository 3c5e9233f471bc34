import { expect, test } from "vitest";
import { whyNotApprove } from "../../server/core/model/roles";
import { squash } from "../../server/core/model/squash";

const person = (name) => ({ name, email: `${name}@example.com` });
const commit = (name, words, trailers = "") => ({
  author: person(name),
  message: [words, trailers].filter(Boolean).join("\n\n"),
  trailers,
});

test("one commit's message stays as it is", () => {
  const only = commit("first", "Add\n\nWhy.", "Refs: #1");

  expect(squash([only])).toEqual({ author: only.author, message: only.message });
});

test("trailers are gathered at the end, each once, and nobody is credited twice", () => {
  const credit = "Co-authored-by: third <THIRD@example.com>";
  const folded = "Note: one line\n  and its second";
  const mixed = { ...commit("third", "Last\n\nFixes #2\nSigned-off-by: third"), trailers: "Signed-off-by: third" };

  const { message } = squash([
    commit("first", "Add", credit),
    commit("second", "Next\n\nWhy.", `${credit}\n${folded}`),
    mixed,
  ]);

  expect(message).toBe(`Add

- Next

Why.

- Last

Fixes #2

${credit}
${folded}
Signed-off-by: third
Co-authored-by: second <second@example.com>`);
});

test("whoever wrote any commit of a branch can't approve it under the two-person rule", () => {
  const review = squash([commit("first", "Add"), commit("second", "Next")]);
  const why = (name) =>
    whyNotApprove(
      { role: "admin", person: person(name) },
      "merge",
      { review, undoes: null },
      { separateApprover: true },
    );

  expect([why("second"), why("third")]).toEqual([expect.stringContaining("their own work"), null]);
});
