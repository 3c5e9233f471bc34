import { readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import semver from "semver";
import { variable } from "../../config/environment";
import type { Machine } from "../machine";
import type { NodeBuild } from "./build";
import { downloadsFolder } from "./download";

/** A folder with one folder for each version. `within` leads from that to the prefix. */
interface Shelf {
  origin: string;
  folder: string;
  within?: string;
}

function shelvesOf({ home, env }: Machine): Shelf[] {
  const user = variable(env, "HOME") ?? "/";
  const data = variable(env, "XDG_DATA_HOME") ?? join(user, ".local", "share");
  const config = variable(env, "XDG_CONFIG_HOME") ?? join(user, ".config");
  const of = (name: string, setting: string, usual: string[], path: string, within?: string): Shelf[] =>
    [variable(env, setting) ?? [], usual]
      .flat()
      .map((top) => ({ origin: `from ${name}`, folder: join(top, path), within }));
  const fnm = [join(data, "fnm"), join(user, ".fnm"), join(user, "Library", "Application Support", "fnm")];
  return [
    ...of("nvm", "NVM_DIR", [join(user, ".nvm"), join(config, "nvm")], "versions/node"),
    ...of("fnm", "FNM_DIR", fnm, "node-versions", "installation"),
    ...of("asdf", "ASDF_DATA_DIR", [join(user, ".asdf")], "installs/nodejs"),
    ...of("mise", "MISE_DATA_DIR", [join(data, "mise")], "installs/node"),
    ...of("Volta", "VOLTA_HOME", [join(user, ".volta")], "tools/image/node"),
    ...of("n", "N_PREFIX", [join(user, "n"), "/usr/local"], "n/versions/node"),
    { origin: "downloaded earlier", folder: downloadsFolder(home) },
  ];
}

/** Every Node that a version manager or Holdpoint has put on this machine, going by the folders' names. */
export function installedNodes(machine: Machine): NodeBuild[] {
  return shelvesOf(machine).flatMap(({ origin, folder, within = "" }) =>
    orNothing(() => readdirSync(folder)).flatMap((name) => {
      const version = /^v?\d+\.\d+\.\d+$/.test(name) && semver.valid(name);
      if (!version) return [];
      return orNothing(() => [
        { version: `v${version}`, bin: realpathSync(join(folder, name, within, "bin")), origin },
      ]);
    }),
  );
}

function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}
