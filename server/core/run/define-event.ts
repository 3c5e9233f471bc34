import { z } from "zod";
import { Identity } from "../model/commit";

/** In a team, `person` is the one whose command made the event. */
export function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape & { person: z.ZodOptional<typeof Identity> }> {
  return z.object({ type: z.literal(type), ...shape, person: Identity.optional() });
}
