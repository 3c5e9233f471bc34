import { expect, test } from "vitest";
import { answer, finish, write } from "../support/model-server";
import { TWO, writing } from "../support/scripts";
import { given, green, red, WRITTEN } from "./story";

const messageOf = (goal, script) => given({ goal }, script).view().checkpoint.message;
const LONG = "Names come in with spaces around them, which breaks the search for customers. Please trim them.";
const ASKED = `${WRITTEN.subject}\n\n${WRITTEN.summary}`;

test.each([
  ["plain words", { text: "I ran the tests." }],
  ["the answer tool", answer("I ran the tests.")],
])("a reviewer's question, answered with %s, leaves the verdict, the message and the attempts alone", (_, reply) => {
  const run = given({}, [...TWO, green(), reply]);
  const { verdict, checkpoint, summary } = run.view();

  const view = run.answer("revise", { note: "How did you test this?" });

  expect(view).toMatchObject({ answer: "I ran the tests.", verdict, summary, gated: true, attempts: 1, kind: "task" });
  expect([view.checkpoint.message, view.attemptStarts.length]).toEqual([checkpoint.message, 1]);
  expect(run.answer("approve").status).toBe("done");
});

test("words after an edit are no answer: the gate judges, and the message is written anew", () => {
  const run = given({}, [...TWO, green(), write("notes.txt", "three"), { text: "Sure, done!" }, green()]);

  expect(run.answer("revise", { note: "Three." })).toMatchObject({
    answer: null,
    attempts: 2,
    checkpoint: { message: ASKED },
  });
});

test("a goal that only asks ends with its answer, but not on a first reply that may be thinking aloud", () => {
  const ended = { status: "done", kind: "question", answer: "It adds.", merged: null, verdict: null };

  expect(given({ doneBy: "agent" }, [answer("It adds.")]).view()).toMatchObject(ended);
  expect(given({ doneBy: "agent" }, [{ text: "Let me see." }, { text: "It adds." }]).view()).toMatchObject(ended);
  expect(given({ doneBy: "agent" }, [{ text: "Let me see." }, ...TWO, green()]).view().checkpoint.kind).toBe("merge");
  expect(given({}, Array(3).fill({ text: "It is done." })).view().stop.reason).toBe("format");
});

test("the agent's own message is taken where it speaks of the whole change", () => {
  const [planned, written] = TWO;

  expect(messageOf("Trim names", writing({ a: "" }, "Trimmed.").concat(green()))).toBe("Trim names\n\nTrimmed.");
  expect(messageOf(LONG, [planned, written, finish("Trimmed.", "Trim names"), green()])).toBe("Trim names\n\nTrimmed.");
  expect(messageOf(LONG, [...TWO, red(), finish("Trimmed.", "Trim names"), green()])).toBe("Trim names\n\nTrimmed.");
});

test("a message is asked for where the goal is no subject, or the account may be of the latest fix alone", () => {
  expect(messageOf(LONG, [...TWO, green()])).toBe(ASKED);
  expect(messageOf("It crashes. Fix it.", [...TWO, green()])).toBe(ASKED);
  expect(messageOf("Trim names", [...TWO, red(), finish("Fixed the type error."), green()])).toBe(ASKED);
});

test("with no step left for a message, its subject is still never cut", () => {
  const run = given({ goal: LONG, limits: { maxSteps: 3 } }, [
    ...writing({ a: "" }, "Trim names. They broke the search."),
    green(),
  ]);

  expect(run.view().checkpoint.message).toBe("Trim names.\n\nThey broke the search.");
});

test("what the agent says beside finishing is for the reviewer, and stays out of the commit", () => {
  const finishing = { ...finish("Said two."), text: "The parser looks wrong too." };

  expect(given({}, [...TWO.slice(0, 2), finishing, green()]).view()).toMatchObject({
    remark: "The parser looks wrong too.",
    checkpoint: { message: "Do it\n\nSaid two." },
  });
});
