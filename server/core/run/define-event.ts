import { z } from "zod";

export const Identity = z.object({ name: z.string(), email: z.string() });
export type Identity = z.infer<typeof Identity>;

/** In a team, `person` is the one whose command made the event. */
export function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape & { person: z.ZodOptional<typeof Identity> }> {
  return z.object({ type: z.literal(type), ...shape, person: Identity.optional() });
}
