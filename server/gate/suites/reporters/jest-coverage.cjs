const { beforeEach, afterEach, afterAll, expect } = require("@jest/globals");
const { follow } = require("./coverage.cjs");

const { beforeTest, afterTest, end } = follow(process.env);
const file = expect.getState().testPath;

beforeEach(() => beforeTest());
afterEach(() => afterTest(expect.getState().currentTestName ?? ""));
afterAll(() => end(file));
