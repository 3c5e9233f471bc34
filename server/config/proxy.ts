import { UserFacingError } from "../core/base/errors";
import { variable, type Environment } from "./environment";

/** A proxy would take these for itself. */
const THIS_MACHINE = /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

/**
 * The proxy for this address, or null. It reads the variables as curl does. undici's own reader prints a warning, and
 * in its NO_PROXY a name doesn't cover the names under it.
 */
export function proxyFor(env: Environment, address: string): string | null {
  const read = (name: string): string | undefined => variable(env, name.toLowerCase()) ?? variable(env, name);
  const { protocol, hostname, port } = new URL(address);
  const [name, usualPort] = protocol === "https:" ? ["HTTPS_PROXY", "443"] : ["HTTP_PROXY", "80"];
  const given = read(name);
  const covers = (entry: string): boolean => {
    const [, host = "", only] = /^\*?\.?(.*?)(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
    return entry === "*" || (`.${hostname}`.endsWith(`.${host}`) && (!only || only === (port || usualPort)));
  };
  const exempt = read("NO_PROXY")?.split(/[\s,]+/) ?? [];
  if (!given || THIS_MACHINE.test(hostname) || exempt.some(covers)) return null;

  const proxy = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (proxy && /^https?:$/.test(proxy.protocol)) return proxy.href;
  // The value is not quoted, since it may hold a password.
  throw new UserFacingError("environment", `${name} must be an HTTP proxy's address, such as http://proxy:3128.`);
}
