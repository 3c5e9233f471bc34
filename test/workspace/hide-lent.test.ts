import { expect, test } from "vitest";
import { hiderOf } from "../../server/workspace/hide-lent";

test.each([
  ["postgres://shop:pw1@db/shop", "postgresql://shop:pw1@db:5432/shop", "postgresql://shop:[hidden]@db:5432/shop"],
  ["postgres://shop:pw1@db/shop", "{ password: 'pw1' } Got pw1.", "{ password: '[hidden]' } Got [hidden]."],
  ["mysql://shop:a%24b@db/shop", "sent a$b", "sent [hidden]"],
  ["mysql://shop:long%2Fenough@db/shop", "sent long/enough", "sent [hidden]"],
  ["redis://:x@cache", "rediss://:x@cache at x", "rediss://:[hidden]@cache at x"],
  ["amqp://shop:p/w1!x@queue", "sent p/w1!x", "sent [hidden]"],
  ["Server=db;Password=pw1;", "with pw1", "with [hidden]"],
  ["postgres://db/shop?password=pw1&ssl=1", "with pw1", "with [hidden]"],
  ["postgres://shop:test@db/shop", "test/a.test.ts: 3 tests, latest", "test/a.test.ts: 3 tests, latest"],
])("the password of %s is hidden in %s", (address, printed, shown) => {
  expect(hiderOf([], [address])(printed)).toBe(shown);
  expect(hiderOf([`\uFEFFPORT=1\r\nADDRESS="${address}"\r\n`], [])(printed)).toBe(shown);
});
