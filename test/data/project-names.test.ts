import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { distinctName } from "../../server/core/model/project-name";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";
import { NOTES, STOP } from "../support/scripts";

test.for([
  [["/a/shop"], ["shop"]],
  [
    ["/code/acme/shop", "/code/own/shop"],
    ["shop (acme)", "shop (own)"],
  ],
  [
    ["/a/src/shop", "/b/src/shop", "/b/shop"],
    ["shop (a/src)", "shop (b/src)", "shop (b)"],
  ],
  [
    ["git@one.example:acme/shop.git", "https://two.example/acme/shop"],
    ["shop (one.example/acme)", "shop (two.example/acme)"],
  ],
  [
    ["/a/shop", "/a/shop.git"],
    ["shop (/a/shop)", "shop (/a/shop.git)"],
  ],
])("projects at %j are told apart", ([locations, names]) => {
  const all = locations.map((location) => ({ name: "shop", location }));

  expect(all.map((project) => distinctName(project, all))).toEqual(names);
});

test("two projects with one name differ in every list, and can be renamed and archived", async () => {
  const app = await startHoldpoint({ bare: true, parts: cheapParts(), env: (model) => model.env });
  onTestFinished(() => app.close());
  const parent = temporaryFolder();
  const add = (owner) =>
    app.api.projects.add.mutate({ path: createRepository(NOTES, join(parent, owner, "shop")).path });
  await add("acme");
  const { id: projectId } = (app.project = await add("own"));
  const names = async () => (await app.api.projects.list.query()).map(({ name }) => name);
  const rename = (name, was) =>
    app.api.data.renameProject.mutate({ projectId, name, edits: [{ path: ["name"], was }] });
  const run = await app.run([STOP], { projectId });

  expect(await names()).toEqual(["shop (acme)", "shop (own)"]);
  expect(await (await fetch(`${app.server.url}/api/history.csv`, app)).text()).toContain(",shop (own),");
  expect((await holdpointHere(["list"], app.env)).stdout).toMatch(/PROJECT +GOAL\n.* shop \(own\) +Improve/);

  await expect(rename(" ", "shop (own)")).rejects.toThrow("The name is empty");
  for (const taken of ["shop", "shop (acme)"])
    await expect(rename(taken, "shop (own)")).rejects.toThrow("has that name");
  await rename(" web  shop ", "shop (own)");
  await expect(rename("store", "shop (own)")).rejects.toThrow("web shop");
  expect(await names()).toEqual(["shop", "web shop"]);

  await app.api.data.archiveProject.mutate({ projectId, archived: true });
  await expect(app.create({ projectId })).rejects.toThrow("web shop is archived");
  app.model.play(STOP);
  expect((await app.resume(run, { note: "Go on." })).steps).toBe(2);
  await app.api.data.archiveProject.mutate({ projectId, archived: false });
  expect((await app.run([STOP], { projectId })).status).toBe("blocked");
});
