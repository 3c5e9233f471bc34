import { getDomain } from "tldts";
import { variable, type Environment } from "../../config/environment";
import { UserFacingError } from "../../core/base/errors";

const VARIABLE = "HOLDPOINT_PREVIEW_URL";
const EXAMPLE = "https://*.previews.example.net";
const LABEL = /^(p[0-9a-f]{32})\.(.+)$/;
const ON_THIS_MACHINE = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Browsers let a page set cookies for every host of its site, and send those hosts' cookies with its requests. */
const siteOf = (hostname: string): string => getDomain(hostname, { allowPrivateDomains: true }) ?? hostname;

/** Where previews are reached: each under a host name of its own, and never on the dashboard's site. */
export class PreviewSite {
  /** The wildcard address without its "*.", if one is set. */
  private readonly parent: URL | null;

  constructor(
    env: Environment,
    /** Where a proxy in front of the server is reached. */
    private readonly publicUrl?: string,
  ) {
    const given = variable(env, VARIABLE);
    this.parent = given === undefined ? null : parentIn(given);
    const fault = this.parent && publicUrl && this.whyNotFrom(undefined);
    if (fault) throw new UserFacingError("environment", fault);
  }

  /** Why no preview can be shown to a browser that knows the dashboard by this Host header, or null. */
  whyNotFrom(host: string | undefined): string | null {
    const { hostname } = this.dashboard(host);
    if (!this.parent) {
      return ON_THIS_MACHINE.test(hostname)
        ? null
        : `A preview needs a host name of its own. Start Holdpoint with ${VARIABLE} set to a wildcard address that leads to it, such as ${EXAMPLE}.`;
    }
    return siteOf(`any.${this.parent.hostname}`) === siteOf(hostname)
      ? `${VARIABLE} is under ${siteOf(hostname)}, as the dashboard is, so a previewed page could set the dashboard's cookies. Give it a domain of its own.`
      : null;
  }

  /** The origin of a preview, for such a browser. Browsers take every name under "localhost" for their own machine. */
  originOf(label: string, host: string | undefined): string {
    const url = new URL(this.parent ?? this.dashboard(host));
    url.hostname = `${label}.${this.parent?.hostname ?? "localhost"}`;
    return url.origin;
  }

  /** The label in a request's Host header, if the request is for a preview. */
  labelIn(host: string | undefined): string | null {
    const [, label = null, rest] = LABEL.exec(URL.parse(`http://${host}`)?.hostname ?? "") ?? [];
    return rest === (this.parent?.hostname ?? "localhost") ? label : null;
  }

  private dashboard(host: string | undefined): URL {
    return new URL(this.publicUrl ?? `http://${host}`);
  }
}

function parentIn(given: string): URL {
  const url = /^https?:\/\/\*\.[^*]+$/.test(given) ? URL.parse(given.replace("*.", "")) : null;
  if (url && url.href === `${url.origin}/` && URL.canParse(`http://any.${url.hostname}`)) return url;
  throw new UserFacingError("environment", `${VARIABLE} must be a wildcard address with no path, such as ${EXAMPLE}.`);
}
