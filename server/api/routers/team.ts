import { z } from "zod";
import { forField } from "../../core/base/faults";
import { spentThisMonth } from "../../store/postgres/spending";
import { listWorkers } from "../../store/postgres/workers";
import { Email, invite, listInvitations } from "../../team/accounts/invitations";
import { listPeople, removePerson, setRole } from "../../team/accounts/people";
import { Role } from "../../team/accounts/role";
import { admin, OfProject, router, signedIn, teamOf, viewer } from "../trpc";

const ById = z.object({ id: z.string() });

export const teamRouter = router({
  workers: viewer.query(async ({ ctx }) => {
    const { database } = teamOf(ctx);
    return { workers: await listWorkers(database), queued: await database.run.count({ where: { status: "queued" } }) };
  }),

  /** Dollars, in this calendar month. */
  spent: viewer.input(OfProject).query(({ ctx, input }) => spentThisMonth(teamOf(ctx).database, input.projectId)),

  people: admin.query(async ({ ctx }) => {
    const { database } = signedIn(ctx).accounts;
    return { people: await listPeople(database), invitations: await listInvitations(database) };
  }),

  invite: admin.input(z.object({ email: Email, role: Role })).mutation(async ({ ctx, input }) => {
    const { accounts, me } = signedIn(ctx);
    const token = await forField(["email"], () => invite(accounts.database, input.email, input.role, me.userId));
    return { link: accounts.joinLink(token) };
  }),

  revokeInvitation: admin.input(ById).mutation(async ({ ctx, input }) => {
    await signedIn(ctx).accounts.database.invitation.deleteMany({ where: input });
  }),

  setRole: admin
    .input(ById.extend({ role: Role, was: Role.optional() }))
    .mutation(({ ctx, input }) => setRole(signedIn(ctx).accounts.database, input.id, input.role, input.was)),

  remove: admin.input(ById).mutation(({ ctx, input }) => removePerson(signedIn(ctx).accounts.database, input.id)),
});
