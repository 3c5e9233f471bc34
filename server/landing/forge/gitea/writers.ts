import { z } from "zod";
import { lackedFor, unless } from "../faults";
import { Recent } from "../recent";
import type { Rest } from "../rest";
import { listOf, Team, User, type Written } from "./shapes";

const WRITING = new Set(["write", "admin", "owner"]);

const writes = ({ permission, units_map }: Team): boolean => WRITING.has(units_map?.["repo.code"] ?? permission);

/**
 * Who may push. Gitea tells someone's permission only to a repository's admins, and leaves out what teams give. So this
 * starts from those who can be assigned, which is everyone who may push and the members of teams that only read.
 */
export class Writers {
  private readonly people: Recent<boolean>;
  private readonly assignees: Recent<User[]>;
  private readonly teams: Recent<Team[] | null>;

  constructor(private readonly rest: Rest) {
    const { clock } = rest.line.options;
    [this.people, this.assignees, this.teams] = [new Recent(clock), new Recent(clock), new Recent(clock)];
  }

  async wrote({ user, original_author }: Written): Promise<boolean> {
    if (original_author || user.id <= 0) return false;
    const assignees = await this.assignees.get("", () => this.rest.read(listOf(User), "GET ~/assignees"));
    if (!assignees.some(({ id }) => id === user.id)) return false;
    const teams = await this.teams.get("", () => this.readTeams());
    return teams?.every(writes) || this.people.get(user.login, () => this.isShownToWrite(user, teams ?? []));
  }

  /** What the token lacks to tell the members of one team from another's, where that matters. */
  async missingPermissions(): Promise<string[]> {
    const teams = (await this.readTeams()) ?? [];
    if (teams.every(writes)) return [];
    const lacks = await lackedFor(this.rest.send("GET /teams/{id}", { id: teams[0]?.id }), "");
    return lacks.filter(Boolean);
  }

  /** Null if the token may not. A repository that a person owns has none, and Gitea refuses to list them. */
  private readTeams(): Promise<Team[] | null> {
    const reading = unless(["refused"], this.rest.read(listOf(Team), "GET ~/teams")).then((teams) => teams ?? []);
    return unless(["permission", "not_found"], reading);
  }

  /** Where the token may see neither their permission nor their team, they count as a stranger. */
  private async isShownToWrite({ login }: User, teams: readonly Team[]): Promise<boolean> {
    const ask = <T>(shape: z.ZodType<T>, route: string, id?: number): Promise<T | null> =>
      unless(["permission", "not_found"], this.rest.read(shape, route, { login, id }));
    const own = await ask(z.object({ permission: z.string() }), "GET ~/collaborators/{login}/permission");
    if (own && WRITING.has(own.permission)) return true;
    for (const { id } of teams.filter(writes)) if (await ask(User, "GET /teams/{id}/members/{login}", id)) return true;
    return false;
  }
}
