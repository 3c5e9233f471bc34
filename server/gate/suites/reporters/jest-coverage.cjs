const { beforeEach, afterEach, afterAll, expect } = require("@jest/globals");
const { follow } = require("./coverage.cjs");

const { beforeTest, afterTest, end } = follow(process.env);
const file = expect.getState().testPath;

beforeEach(() => beforeTest());
afterEach(() => afterTest(expect.getState().currentTestName ?? ""));
afterAll(() => end(file));

// Jest runs these hooks in the order in which they were given, and has no way to ask for the last place.
const state = Object.getOwnPropertySymbols(globalThis).find(({ description }) => description === "JEST_STATE_SYMBOL");
const hooks = globalThis[state]?.rootDescribeBlock.hooks ?? [];
hooks.push = (hook) => hooks.splice(-2, 0, hook);
