"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import type { Role } from "@/server/core/model/roles";
import type { KeyView } from "@/server/team/accounts/api-keys";
import { api, queryClient } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useFormDraft } from "../data/use-form-draft";
import { SaveRow } from "../settings/save-row";
import { Button } from "../ui/button";
import { Form, Input } from "../ui/form";
import { Card, Page } from "../ui/layout";
import { Loaded, Refusal } from "../ui/states";
import { Badge } from "../ui/status";
import { Code, When } from "../ui/text";
import { askAuth, enter, passwordOf } from "./auth";
import { ROLE_WORDS, RoleSelect } from "./role-select";
import { ShownOnce } from "./shown-once";

export function AccountScreen(): ReactNode {
  const { person, role } = useCaller();
  const query = useQuery(api.account.get.queryOptions());
  const signOut = useMutation({ mutationFn: () => askAuth("sign-out", {}), onSuccess: () => enter("/sign-in") });
  return (
    <Page
      narrow
      title={person?.name ?? "Account"}
      lead={person && `${person.email} · ${role}, who ${ROLE_WORDS[role]}`}
      actions={
        person && (
          <Button busy={signOut.isPending} onClick={() => signOut.mutate()}>
            <LogOut />
            Sign out
          </Button>
        )
      }
    >
      <Refusal error={signOut.error} />
      <Loaded query={query}>
        {({ keys, hasPassword }) => (
          <>
            <Keys keys={keys} />
            {hasPassword && <Password />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Keys({ keys }: { keys: KeyView[] }): ReactNode {
  const caller = useCaller();
  const draft = useFormDraft("api-key");
  const refresh = { onSettled: () => queryClient.invalidateQueries(api.account.get.pathFilter()) };
  const create = useMutation(api.account.createKey.mutationOptions(refresh));
  const revoke = useMutation(api.account.revokeKey.mutationOptions(refresh));
  return (
    <Card flush title="API keys" aside="For the terminal, MCP and Prometheus">
      {keys.map(({ id, name, start, role, lastUsedAt }) => (
        <div key={id} className="flex items-center gap-3 border-b px-4 py-2.5">
          <div className="min-w-0 flex-1">
            <p className="flex items-center gap-2 font-medium wrap-anywhere">
              {name} <Badge>{role}</Badge>
            </p>
            <p className="text-xs text-muted">
              <Code>{start}…</Code> ·{" "}
              {lastUsedAt ? (
                <>
                  last used <When time={lastUsedAt} />
                </>
              ) : (
                "never used"
              )}
            </p>
          </div>
          <Button
            small
            look="danger"
            aria-label={`Revoke ${name}`}
            onClick={() => {
              create.reset();
              revoke.mutate({ id });
            }}
          >
            Revoke
          </Button>
        </div>
      ))}
      <Form
        draft={draft}
        className="flex flex-col gap-3 p-4"
        onSubmit={(field) =>
          create.mutate(
            { name: field("name"), role: field("role") as Role },
            { onSuccess: () => draft.clear(draft.texts) },
          )
        }
      >
        <div className="flex flex-wrap items-end gap-2">
          <Input
            inRow
            name="name"
            label="Name of a new key"
            placeholder="Laptop"
            autoComplete="off"
            className="flex-1 basis-48"
          />
          <RoleSelect
            name="role"
            label="It acts as"
            most={caller.role}
            defaultValue={caller.is("member") ? "member" : "viewer"}
          />
          <Button type="submit" busy={create.isPending}>
            Create the key
          </Button>
        </div>
        <p className="text-xs text-muted">
          Give an agent no more than a member’s key: with an approver’s, it could approve its own work.
        </p>
        <Refusal error={create.error ?? revoke.error} />
        {create.data && (
          <ShownOnce
            key={create.data.key}
            label="The new key"
            secret={create.data.key}
            hint={
              <>
                It is shown only now. Set it as <Code>HOLDPOINT_TOKEN</Code>, with{" "}
                <Code>HOLDPOINT_URL={location.origin}</Code>.
              </>
            }
          />
        )}
      </Form>
    </Card>
  );
}

function Password(): ReactNode {
  const change = useMutation({
    mutationFn: (body: object) => askAuth("change-password", { ...body, revokeOtherSessions: true }),
  });
  return (
    <Card title="Password" aside="Changing it signs your other browsers out">
      <Form
        onChange={() => change.reset()}
        onSubmit={(_, form) =>
          change.mutate(
            { currentPassword: passwordOf(form, "current"), newPassword: passwordOf(form, "new") },
            { onSuccess: () => form.reset() },
          )
        }
      >
        <div className="grid gap-4 sm:grid-cols-2">
          <Input
            name="current"
            about="currentPassword"
            type="password"
            label="Present password"
            autoComplete="current-password"
          />
          <Input name="new" about="password" type="password" label="New password" autoComplete="new-password" />
        </div>
        <SaveRow command={change} />
      </Form>
    </Card>
  );
}
