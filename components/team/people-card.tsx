import { useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import type { Role } from "@/server/core/model/roles";
import type { Person } from "@/server/team/accounts/people";
import { ROLE_WORDS, RoleSelect } from "../account/role-select";
import { ShownOnce } from "../account/shown-once";
import { api, queryClient } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useFormDraft } from "../data/use-form-draft";
import { Button } from "../ui/button";
import { Form, Input } from "../ui/form";
import { capitalize } from "../ui/format";
import { Card } from "../ui/layout";
import { Confirm } from "../ui/dialogs";
import { Loaded, Refusal } from "../ui/states";

// Also after a refusal, which may mean that another admin, or an earlier click, was first.
const refresh = { onSettled: () => queryClient.invalidateQueries(api.team.people.pathFilter()) };
const ROW = "flex flex-wrap items-center gap-x-3 gap-y-2 border-b px-4 py-2.5";

export function PeopleCard(): ReactNode {
  const query = useQuery(api.team.people.queryOptions());
  const withdraw = useMutation(api.team.revokeInvitation.mutationOptions(refresh));
  return (
    <Card flush id="people" title="People" aside="Nobody joins without an invitation">
      <Loaded query={query}>
        {({ people, invitations }) => (
          <>
            {people.map((person) => (
              <PersonRow key={person.id} person={person} />
            ))}
            {invitations.map(({ id, email, role, expiresAt }) => (
              <div key={id} className={ROW}>
                <div className="min-w-0 flex-1 basis-40">
                  <p className="truncate">{email}</p>
                  <p className="text-xs text-muted">
                    Invited as {role}, until{" "}
                    {new Date(expiresAt).toLocaleDateString(undefined, { dateStyle: "medium" })}
                  </p>
                </div>
                <Button
                  small
                  aria-label={`Withdraw the invitation of ${email}`}
                  onClick={() => withdraw.mutate({ id })}
                >
                  Withdraw
                </Button>
              </div>
            ))}
          </>
        )}
      </Loaded>
      <div className="flex flex-col gap-3 p-4">
        <Refusal error={withdraw.error} />
        <Invite />
      </div>
    </Card>
  );
}

function PersonRow({ person: { id, name, email, role } }: { person: Person }): ReactNode {
  const isMe = useCaller().person?.email === email;
  const [removing, setRemoving] = useState(false);
  const [lesser, setLesser] = useState<Role | null>(null);
  const setRole = useMutation(api.team.setRole.mutationOptions(refresh));
  const remove = useMutation(api.team.remove.mutationOptions(refresh));
  return (
    <div className={ROW}>
      <div className="min-w-0 flex-1 basis-full sm:basis-40">
        <p className="truncate font-medium">{name}</p>
        <p className="truncate text-xs text-muted">{email}</p>
      </div>
      <RoleSelect
        bare
        label={`Role of ${email}`}
        value={role}
        onChange={({ target }) => {
          setRole.reset();
          if (isMe) setLesser(target.value as Role);
          else setRole.mutate({ id, role: target.value as Role, was: role });
        }}
      />
      <Button
        look="danger"
        aria-label={`Remove ${email}`}
        onClick={() => {
          remove.reset();
          setRemoving(true);
        }}
      >
        Remove
      </Button>
      {setRole.error && !lesser && (
        <div className="basis-full">
          <Refusal error={setRole.error} />
        </div>
      )}
      {lesser && (
        <Confirm
          danger
          title="Stop being an admin?"
          description={`You become ${lesser}, who ${ROLE_WORDS[lesser]}. Only another admin can give you the role back.`}
          verb={`Become ${lesser}`}
          command={setRole}
          onConfirm={() => setRole.mutate({ id, role: lesser, was: role }, { onSuccess: () => setLesser(null) })}
          onClose={() => setLesser(null)}
        />
      )}
      {removing && (
        <Confirm
          danger
          title={isMe ? "Remove your own account?" : `Remove ${name}?`}
          description={
            isMe
              ? "You are signed out at once, and your API keys stop working. Only a new invitation from another admin lets you back in."
              : "They are signed out at once, and their API keys stop working. Their runs and approvals keep their name."
          }
          verb="Remove the account"
          command={remove}
          onConfirm={() => remove.mutate({ id })}
          onClose={() => setRemoving(false)}
        />
      )}
    </div>
  );
}

function Invite(): ReactNode {
  const draft = useFormDraft("invitation", { role: "member" });
  const role = draft.texts.role as Role;
  const invite = useMutation(api.team.invite.mutationOptions(refresh));
  return (
    <Form
      draft={draft}
      className="flex flex-col gap-3"
      onSubmit={(field) =>
        invite.mutate({ email: field("email"), role }, { onSuccess: () => draft.clear(draft.texts) })
      }
    >
      <div className="flex flex-wrap items-end gap-2">
        <Input
          inRow
          name="email"
          type="email"
          label="Invite by e-mail address"
          autoComplete="off"
          className="flex-1 basis-48"
        />
        <RoleSelect name="role" label="Role" />
        <Button type="submit" busy={invite.isPending}>
          Make a link
        </Button>
      </div>
      <p className="text-xs text-muted">
        {capitalize(role)}: {ROLE_WORDS[role]}.
      </p>
      <Refusal error={invite.error} />
      {invite.data && (
        <ShownOnce
          key={invite.data.link}
          label="The invitation’s link"
          secret={invite.data.link}
          hint={`Send it to ${invite.variables.email} yourself. It works once, within a week, and is shown only now.`}
        />
      )}
    </Form>
  );
}
