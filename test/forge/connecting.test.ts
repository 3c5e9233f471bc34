import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { saveToFiles } from "../../server/config/stored-settings";
import { Forges } from "../../server/landing/forge/forges";
import { forgeOf, locateForge } from "../../server/landing/forge/locate";
import { keyNameOf, numberIn, parseSite, repositoryAt } from "../../server/landing/forge/sites";
import { givenToken, tokenOfLogin } from "../../server/landing/forge/token";
import { Clone } from "../../server/repository/clone";
import { steppedClock } from "../support/forge-line";
import { temporaryFolder, testEnvironment } from "../support/machine";
import { createRepository } from "../support/repository";

// Nothing here asks a server, so real hosts can be named.

const GITHUB = { kind: "github", url: "https://github.com" };
const GITLAB = { kind: "gitlab", url: "https://gitlab.com" };
const OWN = { kind: "gitlab", url: "https://code.example/git" };

function configWith(env = {}, tokens = []) {
  const home = temporaryFolder("data");
  for (const [site, key] of tokens) saveToFiles(home, { name: keyNameOf(site), key });
  return { home, env };
}

describe("the forge of an address", () => {
  const found = (config, address, own?) => {
    const repository = repositoryAt(config, [address], own);
    return repository && `${repository.kind} ${repository.url} ${repository.path}`;
  };

  test.each([
    ["https://github.com/shop/web.git", "github https://github.com shop/web"],
    ["https://user:secret@github.com/shop/web/", "github https://github.com shop/web"],
    ["git@github.com:shop/web.git", "github https://github.com shop/web"],
    ["git@GitHub.com:shop/web.git", "github https://github.com shop/web"],
    ["git@github.com-work:shop/web.git", "github https://github.com shop/web"],
    ["ssh://git@ssh.github.com:443/shop/web.git", "github https://github.com shop/web"],
    ["https://shop.ghe.com/shop/web", "github https://shop.ghe.com shop/web"],
    ["git@gitlab.com:shop/team/sub/web.git", "gitlab https://gitlab.com shop/team/sub/web"],
    ["ssh://git@gitlab.shop.example:2222/shop/web.git", "gitlab https://gitlab.shop.example shop/web"],
    ["https://codeberg.org/shop/web.git", "gitea https://codeberg.org shop/web"],
    ["http://gitea.shop.example:3000/shop/web.git", "gitea http://gitea.shop.example:3000 shop/web"],
    ["git@github-work:shop/web.git", null],
    ["https://code.example/shop/web.git", null],
    ["https://github.com/shop", null],
    ["/srv/github.com/shop/web.git", null],
    ["ext::helper github.com", null],
  ])("%s is known by its name alone as %s", (address, expected) => {
    expect(found(configWith(), address)).toBe(expected);
  });

  test("a forge under a path is known by its token, over HTTPS and ssh, and takes no other part of its host", () => {
    const config = configWith({}, [[OWN, "secret"]]);
    const expected = "gitlab https://code.example/git shop/team/web";
    expect(found(config, "https://code.example/git/shop/team/web.git")).toBe(expected);
    expect(found(config, "git@code.example:shop/team/web.git")).toBe(expected);
    expect(found(config, "https://code.example/gitea/shop/web.git")).toBeNull();
  });

  test("HOLDPOINT_FORGE takes what no name tells, and a project's own choice takes any address", () => {
    const config = configWith({ HOLDPOINT_FORGE: "forgejo:https://code.example/api/v1/" });
    for (const alias of ["git@work:shop/web.git", "work:shop/web.git"])
      expect(found(config, alias)).toBe("gitea https://code.example shop/web");
    expect(found(config, "git@github.com:shop/web.git")).toBe("github https://github.com shop/web");
    expect(found(config, "git@gitlab.work:shop/web.git", "gitlab:https://gitlab.com")).toBe(
      "gitlab https://gitlab.com shop/web",
    );
    expect(() => found(configWith({ HOLDPOINT_FORGE: "code.example" }), "git@work:a/b")).toThrow("must be github:URL");
  });

  test.each(["svn:https://a.example", "gitea:ftp://a.example", "gitea:https://me:pw@a.example", "gitea:a.example"])(
    "%s names no forge",
    (text) => expect(parseSite(text)).toBeNull(),
  );

  test.each([
    ["https://code.example/git/Shop/web/-/issues/12#note_3", 12],
    ["https://code.example/git/shop/web/-/work_items/12", 12],
    ["https://code.example/git/shop/web/-/merge_requests/12", null],
    ["https://code.example/git/shop/web-two/issues/12", null],
    ["https://code.example/git/shop/web/../other/issues/12", null],
    ["https://code.example@other.example/git/shop/web/issues/12", null],
    ["https://code.example:8443/git/shop/web/issues/12", null],
  ])("%s is the repository's issue %s", (link, number) => {
    expect(numberIn(link, { ...OWN, path: "shop/web" }, "issue")).toBe(number);
  });
});

test("a folder's remotes say where pull requests go, and from which fork", async () => {
  const { path, git } = createRepository({ "a.txt": "one\n" });
  const config = { home: temporaryFolder("data"), env: testEnvironment() };
  const clone = await Clone.open(config.home, path, config.env);
  const locate = async (settings?) => {
    const { repository, upstream, pushTo, fork } = await locateForge(config, clone, "main", settings);
    return [repository.path, upstream, pushTo, fork];
  };
  await expect(locate()).rejects.toThrow("has no remote, and so no forge");

  git("remote", "add", "origin", "git@github.com:shop/web.git");
  git("remote", "add", "mine", "https://github.com/contributor/web.git");
  expect(await locate()).toEqual(["shop/web", "origin", "origin", null]);
  expect(await locate({ fork: "mine" })).toEqual(["shop/web", "origin", "mine", "contributor/web"]);
  await expect(locate({ fork: "unknown" })).rejects.toThrow("must be a git URL, or the name of a remote");
  await expect(locate({ fork: "https://me:secret@github.com/me/web" })).rejects.toThrow("holds a user, password");
  const elsewhere = { fork: "git@gitlab.com:contributor/web.git" };
  await expect(locate(elsewhere)).rejects.toThrow("name a fork on that forge");
  expect(await forgeOf(config, clone, "main", elsewhere)).toEqual({ ...GITHUB, path: "shop/web" });

  git("config", "branch.main.remote", "origin");
  git("config", "remote.pushDefault", "mine");
  expect(await locate()).toEqual(["shop/web", "origin", "mine", "contributor/web"]);

  git("config", "--unset", "remote.pushDefault");
  git("config", "url.git@github.com:.insteadOf", "hub:");
  git("remote", "add", "upstream", "hub:makers/web");
  expect(await locate()).toEqual(["makers/web", "upstream", "origin", "shop/web"]);
});

describe("a token", () => {
  const sourcesOf = (config) => [GITHUB, GITLAB, OWN].map((site) => givenToken(config, site)?.from ?? null);
  const VARIABLE = "HOLDPOINT_FORGE_TOKEN";

  test.each([
    ["ghp_abc", undefined, [VARIABLE, null, null]],
    ["github_pat_abc", undefined, [VARIABLE, null, null]],
    ["glpat-abc", undefined, [null, VARIABLE, null]],
    ["0123abcd", undefined, [null, null, null]],
    ["glpat-abc", `gitlab:${OWN.url}/`, [null, null, VARIABLE]],
    ["ghp_abc", "github:http://github.com", [null, null, null]],
  ])("%s in the variable, with HOLDPOINT_FORGE=%s, is for one host at most", (token, forge, expected) => {
    expect(sourcesOf(configWith({ HOLDPOINT_FORGE_TOKEN: token, HOLDPOINT_FORGE: forge }))).toEqual(expected);
  });

  test("in Settings is for the forge that it was saved for, and the variable wins", () => {
    const tokens = [GITHUB, OWN].map((site) => [site, "saved"]);
    expect(sourcesOf(configWith({}, tokens))).toEqual(["Settings", null, "Settings"]);
    expect(sourcesOf(configWith({ HOLDPOINT_FORGE_TOKEN: "ghp_abc" }, tokens))).toEqual([VARIABLE, null, "Settings"]);
  });

  /** PATH has only these stand-ins. Like the programs, they would give a variable's token for any host. */
  function withLogins({ forAnyHost = "" } = {}) {
    const PATH = temporaryFolder("bin");
    const scripts = {
      gh: `[ -n "$GH_TOKEN" ] && echo "$GH_TOKEN" && exit\n[ "$*" = "auth token --hostname github.com" ] && echo gho_login`,
      glab: `[ -n "$GITLAB_TOKEN" ] && echo "$GITLAB_TOKEN" && exit\n[ "$*" = "config get token --host code.example" ] && echo login || echo ${forAnyHost}`,
    };
    for (const [name, script] of Object.entries(scripts))
      writeFileSync(join(PATH, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return { PATH, GH_TOKEN: "for any host", GITLAB_TOKEN: "unbound" };
  }

  test("of gh or glab is the login to that very host, over HTTPS", async () => {
    const env = withLogins({ forAnyHost: "unbound" });
    expect(await tokenOfLogin(env, GITHUB)).toEqual({ token: "gho_login", from: "gh" });
    expect(await tokenOfLogin(env, OWN)).toEqual({ token: "login", from: "glab" });
    const others = [
      { kind: "github", url: "https://github.other.example" },
      { kind: "gitlab", url: "https://gitlab.other.example" },
      { kind: "github", url: "http://github.com" },
      { kind: "gitea", url: "https://code.example" },
    ];
    for (const site of others) expect(await tokenOfLogin(env, site)).toBeNull();
    expect(await tokenOfLogin({ PATH: temporaryFolder("bin") }, GITHUB)).toBeNull();
  });

  test("in Settings comes before a login, and with neither the refusal says how to give one", async () => {
    const env = { ...withLogins(), HOLDPOINT_FORGE_TOKEN: "0123abcd" };
    const forges = new Forges(configWith(env, [[OWN, "saved"]]), steppedClock());
    expect([(await forges.tokenFor(OWN)).from, (await forges.tokenFor(GITHUB)).from]).toEqual(["Settings", "gh"]);
    await expect(forges.tokenFor(GITLAB)).rejects.toThrow(
      'set HOLDPOINT_FORGE=gitlab:https://gitlab.com if HOLDPOINT_FORGE_TOKEN is for that host, or run "glab auth login"',
    );
  });
});
