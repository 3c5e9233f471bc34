import { pickVariables, variable, type Environment } from "../../config/environment";
import { UserFacingError } from "../../core/base/errors";
import type { Profile } from "../../core/model/profile";
import { DownloadHost } from "../../core/model/toolchain";
import type { Mount } from "../../sandbox/command";
import { registryAccess } from "../registry-access";
import { readNpmrc } from "../npmrc";

/** GitHub's releases, where most prebuilt files are, then Node's headers and Prisma's engines. */
const DEFAULT_HOSTS = [
  "github.com",
  "release-assets.githubusercontent.com",
  "objects.githubusercontent.com",
  "nodejs.org",
  "binaries.prisma.sh",
];

/** How prebuild-install, node-pre-gyp and node-gyp are told of a mirror, or to use none. */
const ABOUT_PREBUILTS = /^npm_config_(\w+_binary_(host|host_mirror|site)|build_from_source|dist_?url)$/;

/** The hosts that install scripts may reach. Nothing that a repository commits adds to them. */
export function downloadHosts(env: Environment, profile: Profile, usual = DEFAULT_HOSTS): string[] {
  const given = variable(env, "HOLDPOINT_DOWNLOAD_HOSTS");
  const hosts = (given?.split(/[\s,]+/) ?? usual).filter((host) => host && host !== "none");
  const { data, error } = DownloadHost.array().safeParse(hosts);
  if (error) throw new UserFacingError("environment", `In HOLDPOINT_DOWNLOAD_HOSTS, ${error.issues[0]?.message}`);
  return [...data, ...(profile.downloadHosts ?? [])];
}

/** Of the user's and the project's settings, those that a script needs for a download: mirrors and certificates. */
export function downloadSettings(
  env: Environment,
  projectNpmrc: string,
): { env: Record<string, string>; mounts: Mount[] } {
  const { settings, certificates } = registryAccess(env);
  const inFiles = [...readNpmrc(`${settings}\n${projectNpmrc}`)].map(([name, value]): [string, string] => [
    `npm_config_${name}`,
    value,
  ]);
  const mirrors = [...inFiles, ...Object.entries(pickVariables(env, (name) => /^npm_config_/i.test(name)))]
    .map(([name, value]): [string, string] => [name.toLowerCase().replaceAll("-", "_"), value])
    // An address may hold a password, or a token in its query.
    .filter(([name, value]) => ABOUT_PREBUILTS.test(name) && !/\/\/[^/]*@|[?$\0]/.test(value));
  const [certificate] = certificates;
  return {
    env: { ...Object.fromEntries(mirrors), ...(certificate && { NODE_EXTRA_CA_CERTS: certificate }) },
    mounts: certificate ? [{ kind: "read", path: certificate }] : [],
  };
}
