import { z } from "zod";
import { Identity } from "../model/commit";
import { ROLES, type Requester } from "../model/roles";

// This schema is not beside its type, since every page loads that file and would load zod with it.
const Person = Identity.extend({
  key: z.object({ id: z.string(), role: z.enum(ROLES) }).optional(),
}) satisfies z.ZodType<Requester>;

/** In a team, `person` is the one whose command made the event. */
export function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape & { person: z.ZodOptional<typeof Person> }> {
  return z.object({ type: z.literal(type), ...shape, person: Person.optional() });
}
