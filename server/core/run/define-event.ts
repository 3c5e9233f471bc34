import { z } from "zod";
import { Requester } from "../model/roles";

/** In a team, `person` is the one whose command made the event. */
export function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape & { person: z.ZodOptional<typeof Requester> }> {
  return z.object({ type: z.literal(type), ...shape, person: Requester.optional() });
}
