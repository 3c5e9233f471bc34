import { expect, test } from "vitest";
import { PreviewSite } from "../../server/api/preview/site";

const LABEL = `p${"0".repeat(32)}`;
const siteAt = (wildcard, publicUrl) => new PreviewSite({ HOLDPOINT_PREVIEW_URL: wildcard }, publicUrl);

test("with no setting, previews are under localhost, for a browser on this machine or at the end of a tunnel", () => {
  const site = siteAt(undefined);

  expect([site.whyNotFrom("127.0.0.1:4653"), site.whyNotFrom("localhost:8000")]).toEqual([null, null]);
  expect(site.originOf(LABEL, "localhost:8000")).toBe(`http://${LABEL}.localhost:8000`);
  expect(site.whyNotFrom("192.0.2.1:4653")).toMatch(/HOLDPOINT_PREVIEW_URL/);
  expect(siteAt(undefined, "https://holdpoint.example.com").whyNotFrom("127.0.0.1")).toMatch(/HOLDPOINT_PREVIEW_URL/);
});

test("a wildcard address gives each preview a host", () => {
  const site = siteAt("https://*.previews.example.net", "https://holdpoint.example.com");

  expect(site.originOf(LABEL, "127.0.0.1:4653")).toBe(`https://${LABEL}.previews.example.net`);
  expect(site.labelIn(`${LABEL}.previews.example.net`)).toBe(LABEL);
  for (const host of [`${LABEL}.localhost`, "www.previews.example.net", undefined])
    expect(site.labelIn(host)).toBeNull();
});

test.each([
  ["https://*.previews.example.co.uk", /under example\.co\.uk, as the dashboard is/],
  ["https://previews.example.net", /must be a wildcard address/],
  ["https://*.example.net/previews", /must be a wildcard address/],
  ["http://*.192.0.2.1", /must be a wildcard address/],
])("%s is refused", (wildcard, why) => {
  expect(() => siteAt(wildcard, "https://holdpoint.example.co.uk")).toThrow(why);
});
