import { describe, expect, test } from "vitest";
import { repositoryName } from "../../server/core/base/location";
import { locateProject, sameRepository } from "../../server/repository/remote-url";

describe("a URL", () => {
  test.each([
    ["https://me:hunter2@git.example/app.git", "credential helper or ssh"],
    ["HTTP://hunter2@git.example/app.git", "credential helper or ssh"],
    ["https://git.example/app.git?token=hunter2", "credential helper or ssh"],
    ["ssh://git:hunter2@git.example/app.git", "credential helper or ssh"],
    ["git:hunter2@git.example:app.git", "credential helper or ssh"],
    ["--upload-pack=true", "starts with a dash"],
    ["ssh://-v/app.git", "starts with a dash"],
    ["git@-v:app.git", "starts with a dash"],
    ["ext::true", "remote helper"],
    ["s3://bucket/app", "doesn't speak s3://"],
    ["https://git.example/", "names no repository"],
    ["https://git.example/a b", "names no repository"],
  ])("%s is refused", async (typed, why) => {
    const { message } = await locateProject(typed).catch((error) => error);
    expect(message).toContain(why);
    expect(message).not.toContain("hunter2");
  });

  test.each(["git@git.example:app.git", "ssh://git@git.example:2222/team/app", "https://git.example/team/app.git"])(
    "%s is kept as it is, and names the project app",
    async (typed) => expect([await locateProject(`'${typed}/'`), repositoryName(typed)]).toEqual([typed, "app"]),
  );

  test.each([
    ["git@git.example:team/app.git", "https://Git.Example/Team/app/", true],
    ["ssh://git@git.example:2222/team/app", "https://token@git.example/team/app.git", true],
    ["ssh://git@git.example:22/team/app", "git@git.example:team/app", true],
    ["/srv/app.git", "file:///srv/app.git", true],
    ["https://git.example/team/app", "https://git.example/other/app", false],
    ["https://git.example/team/app", "https://other.example/team/app", false],
    ["http://git.example:3000/team/app", "http://git.example:3001/team/app", false],
    ["", "https://git.example/team/app", false],
  ])("%s and %s name one repository: %s", (a, b, same) => expect(sameRepository(a, b)).toBe(same));
});
