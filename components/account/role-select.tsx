import type { ComponentProps, ReactNode } from "react";
import { hasRole, ROLES, type Role } from "@/server/core/model/roles";
import { Select } from "../ui/form";
import { capitalize } from "../ui/format";

export const ROLE_WORDS: Record<Role, string> = {
  viewer: "reads runs, diffs and figures",
  member: "starts and steers tasks",
  approver: "starts tasks, and approves merges, packages and commands",
  admin: "manages projects, settings and people",
};

export function RoleSelect({ most = "admin", ...props }: ComponentProps<typeof Select> & { most?: Role }): ReactNode {
  return (
    <Select {...props}>
      {ROLES.filter((role) => hasRole({ role: most }, role)).map((role) => (
        <option key={role} value={role}>
          {capitalize(role)}
        </option>
      ))}
    </Select>
  );
}
