import { z } from "zod";
import type { Environment } from "../../config/environment";
import { Prisma } from "../generated/postgres/client";
import { seal, unseal } from "./sealed-keys";

// Any argument, header or address of an MCP server may hold a token, so that part of a project's settings is encrypted whole.

const Part = z.record(z.string(), z.unknown());
const Stored = z.looseObject({
  mcpServers: Part.default({}),
  mcpChecks: Part.default({}),
  sealedMcp: z.string().optional(),
});

const FORGET = `UPDATE "Project" SET settings = (settings::jsonb - 'sealedMcp')::text`;

const read = (settings: string): z.infer<typeof Stored> => Stored.parse(JSON.parse(settings));

export const hasPlainServers = (settings: string): boolean => Object.keys(read(settings).mcpServers).length > 0;

async function sealed(env: Environment, settings: string): Promise<string> {
  if (!hasPlainServers(settings)) return settings;
  const { mcpServers, mcpChecks, ...rest } = read(settings);
  return JSON.stringify({ ...rest, sealedMcp: await seal(env, { mcpServers, mcpChecks }) });
}

async function unsealed(env: Environment, settings: string): Promise<string> {
  const { sealedMcp, ...rest } = read(settings);
  if (!sealedMcp) return settings;
  return JSON.stringify({ ...rest, ...Part.parse(await unseal(env, sealedMcp, "MCP servers", FORGET)) });
}

/** Changes the `settings` of one row or of several, and passes anything else through. */
async function withSettings(rows: unknown, change: (settings: string) => Promise<string>): Promise<unknown> {
  if (Array.isArray(rows)) return Promise.all(rows.map((row) => withSettings(row, change)));
  const row = z.looseObject({ settings: z.string() }).safeParse(rows).data;
  return row ? { ...row, settings: await change(row.settings) } : rows;
}

/** Every query of projects goes through this, so no code above the database knows of the encryption or can forget it. */
export function sealingServers(env: Environment): ReturnType<typeof Prisma.defineExtension> {
  return Prisma.defineExtension({
    query: {
      project: {
        async $allOperations({ args, query }) {
          const given: Record<string, unknown> = { ...args };
          for (const part of ["data", "create", "update"].filter((name) => name in given))
            given[part] = await withSettings(given[part], (settings) => sealed(env, settings));
          return withSettings(await query(given), (settings) => unsealed(env, settings));
        },
      },
    },
  });
}
