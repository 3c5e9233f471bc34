import { z } from "zod";
import { ROLES } from "../../core/model/roles";

export const Role = z.enum(ROLES, "A role is viewer, member, approver or admin.");
export type Role = z.infer<typeof Role>;
