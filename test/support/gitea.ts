import { execFileSync, spawn } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { chownSync, copyFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import pRetry from "p-retry";
import { available } from "./available.ts";
import { unprivileged } from "./postgres.ts";
import { scratchFolder } from "./scratch.ts";

const CACHE = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
const PROGRAM = join(CACHE, "holdpoint-tests/gitea-1.25.5/bin/gitea");

export function canTestGitea(): boolean {
  return available(existsSync(PROGRAM), "The tests of forges need Gitea. CONTRIBUTING.md says how to install it.");
}

export interface Account {
  name: string;
  password: string;
  /** It has the scopes that Holdpoint asks for, and no others. */
  token: string;
}

export type Gitea = Awaited<ReturnType<typeof startGitea>>;

const SCOPES = ["read:user", "write:issue", "write:repository"];

const settings = (folder: string, port: number, pageSize: number): string => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$32
DISABLE_WEBHOOKS = true
[oauth2]
ENABLED = false
JWT_SIGNING_ALGORITHM = HS256
[repository]
DISABLE_MIGRATIONS = true
[repository.signing]
SIGNING_KEY = none
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = ${pageSize}
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = Info
logger.router.MODE =
`;

/** The server itself, with one account: the site's admin. */
async function launch(admin: Omit<Account, "token">, pageSize: number) {
  const folder = scratchFolder("holdpoint-gitea-");
  const [config, program, as] = [join(folder, "app.ini"), join(folder, "gitea"), unprivileged()];
  // Root's cache is closed to other users, and git's hooks run the program too.
  copyFileSync(PROGRAM, program);
  const configure = (): number => {
    // Below the ports that the system hands out.
    const port = randomInt(15_000, 30_000);
    writeFileSync(config, settings(folder, port, pageSize));
    if (as.uid && as.gid) for (const path of [folder, config]) chownSync(path, as.uid, as.gid);
    return port;
  };
  const user = execFileSync("id", ["-un"], { ...as, cwd: folder, encoding: "utf8" }).trim();
  // Each hook is a short-lived process, which gains nothing from collecting its garbage.
  const env = { PATH: process.env.PATH, HOME: folder, USER: user, GOGC: "400", GIT_CONFIG_NOSYSTEM: "1" };
  const options = { ...as, cwd: folder, env };

  let kill = (): void => {};
  const remove = (): void => {
    process.off("exit", remove);
    kill();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once("exit", remove);

  async function serve(): Promise<string> {
    const port = configure();
    const server = spawn(program, ["web", "-c", config], { ...options, stdio: ["ignore", "pipe", "pipe"] });
    kill = () => server.kill("SIGKILL");
    let output = "";
    const listening = new Promise((resolve) => {
      for (const stream of [server.stdout, server.stderr])
        stream.on("data", (chunk) => {
          output = (output + chunk).slice(-4000);
          if (output.includes("Starting new Web server")) resolve(true);
        });
    });
    const url = `http://127.0.0.1:${port}`;
    const ended = once(server, "close").then(() => false);
    if (!(await Promise.race([listening, ended]))) throw new Error(`Gitea did not start:\n${output}`);
    // It says so just before it listens.
    await pRetry(() => fetch(`${url}/api/healthz`), { retries: 500, minTimeout: 10, factor: 1, maxRetryTime: 30_000 });
    return url;
  }

  const url = await serve().catch(serve);
  const account = ["--username", admin.name, "--password", admin.password, "--email", `${admin.name}@example.com`];
  await execa(program, ["admin", "user", "create", "-c", config, "--admin", ...account], {
    ...options,
    extendEnv: false,
  });
  return { url, folder, remove };
}

/** A real Gitea on loopback, which reaches nothing else. Start one for a file, and give each test a repository. */
export async function startGitea({ pageSize = 50 } = {}) {
  const admin = { name: "keeper", password: randomBytes(12).toString("hex") };
  const { url, folder, remove } = await launch(admin, pageSize);

  /** Gives the answer's JSON, and throws unless it is a good one. It signs in by password, so no scope limits it. */
  async function api(account: Omit<Account, "token">, method: string, path: string, body?: object) {
    const isForm = body instanceof FormData;
    const response = await fetch(`${url}/api/v1/${path.replace(/^\//, "")}`, {
      method,
      headers: {
        authorization: `Basic ${btoa(`${account.name}:${account.password}`)}`,
        ...(!isForm && { "content-type": "application/json" }),
      },
      body: isForm ? body : body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text ? JSON.parse(text) : null;
  }

  async function createToken(account: Omit<Account, "token">, scopes = SCOPES): Promise<string> {
    const name = randomBytes(6).toString("hex");
    return (await api(account, "POST", `users/${account.name}/tokens`, { name, scopes })).sha1;
  }

  async function createAccount(name: string): Promise<Account> {
    const password = randomBytes(12).toString("hex");
    const details = { username: name, password, email: `${name}@example.com`, must_change_password: false };
    await api(admin, "POST", "admin/users", details);
    return { name, password, token: await createToken({ name, password }) };
  }

  const owner = await createAccount("owner");
  const reviewer = await createAccount("reviewer");
  const stranger = await createAccount("stranger");

  /** What lets git fetch and push over HTTP as this account. */
  function gitEnvironment({ name, password }: Account = owner) {
    const path = join(folder, `askpass-${name}`);
    const script = `#!/bin/sh\ncase "$1" in Username*) echo ${name} ;; *) echo ${password} ;; esac\n`;
    if (!existsSync(path)) writeFileSync(path, script, { mode: 0o755 });
    return { GIT_ASKPASS: path };
  }

  /** Runs git in a local folder, as this account. */
  async function git(account: Account, cwd: string, ...args: string[]): Promise<string> {
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", ...gitEnvironment(account) };
    return (await execa("git", args, { cwd, env, extendEnv: false })).stdout;
  }

  let repositories = 0;

  /**
   * A repository of the owner's, which the reviewer may push to. `from` is a local one: its `main` is pushed, and its
   * remote `origin` is set.
   */
  async function createRepository(from: string, { isPrivate = false, name = `project-${++repositories}` } = {}) {
    const path = `${owner.name}/${name}`;
    await api(owner, "POST", "user/repos", { name, private: isPrivate, default_branch: "main" });
    // Each hook starts the whole program, and this one only keeps pushes out of refs/pull.
    rmSync(join(folder, "data/gitea-repositories", `${path}.git`, "hooks/update"));
    await api(owner, "PUT", `repos/${path}/collaborators/${reviewer.name}`, { permission: "write" });
    const remote = `${url}/${path}.git`;
    await git(owner, from, "config", "remote.origin.url", remote);
    await git(owner, from, "config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*");
    await git(owner, from, "push", "--quiet", "--set-upstream", "origin", "main");
    // Gitea takes in a push in the background, and has no pull requests for a repository that it thinks is empty.
    await pRetry(() => api(owner, "GET", `repos/${path}/pulls`), { retries: 1000, minTimeout: 20, factor: 1 });
    return { path, remote, page: `${url}/${path}`, repository: { kind: "gitea" as const, url, path } };
  }

  return {
    url,
    site: { kind: "gitea" as const, url },
    admin,
    owner,
    reviewer,
    stranger,
    api,
    git,
    createAccount,
    createToken,
    createRepository,
    /** For `testEnvironment`: Holdpoint, and the git that it runs, act as this account. */
    environment: (account: Account = owner) => ({
      HOLDPOINT_FORGE: `gitea:${url}`,
      HOLDPOINT_FORGE_TOKEN: account.token,
      ...gitEnvironment(account),
    }),
    close: remove,
  };
}
