import { z } from "zod";
import { forbidIf, lacksRole } from "../../core/model/roles";
import { Role } from "../../team/accounts/role";
import { router, signedIn, viewer } from "../trpc";

/** The caller's own account and API keys. */
export const accountRouter = router({
  /** `person` is null where there are no accounts. */
  me: viewer.query(({ ctx: { caller } }) => ({ role: caller.role, person: caller.person ?? null })),

  get: viewer.query(async ({ ctx }) => {
    const { accounts, me } = signedIn(ctx);
    const passwords = await accounts.database.account.count({ where: { userId: me.userId, providerId: "credential" } });
    return { keys: await accounts.listKeys(me), hasPassword: passwords > 0 };
  }),

  createKey: viewer
    .input(z.object({ name: z.string().trim().min(1, "Name the key for where it will be used.").max(100), role: Role }))
    .mutation(async ({ ctx, input }) => {
      const { accounts, me } = signedIn(ctx);
      forbidIf(lacksRole(me, input.role, "Such a key"));
      return { key: await accounts.createKey(me, input.name, input.role, ctx.takeCommandKey?.()) };
    }),

  revokeKey: viewer.input(z.object({ id: z.string() })).mutation(({ ctx, input }) => {
    const { accounts, me } = signedIn(ctx);
    return accounts.revokeKey(me, input.id);
  }),
});
