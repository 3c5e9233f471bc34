"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useAddress } from "../data/use-address";
import { useFormDraft } from "../data/use-form-draft";
import { Button } from "../ui/button";
import { Form, Input } from "../ui/form";
import { Card } from "../ui/layout";
import { Link } from "../ui/link";
import { Loaded, Notice, Refusal } from "../ui/states";
import { askAuth, enter, passwordOf, useSignInOptions } from "./auth";
import { ROLE_WORDS } from "./role-select";

/** Messages for the identity provider's error codes. Anyone can put text in the address, so a code is never shown. */
const SIGN_ON_FAULTS: Record<string, string> = {
  not_invited: "You have no account here: ask an admin for an invitation, and open its link.",
  other_address: "The invitation is for another address than your identity provider gave.",
  account_not_linked: "This address signs in with its password.",
};

function Frame({ title, children }: { title: string; children: ReactNode }): ReactNode {
  const [{ error }] = useAddress();
  return (
    <div className="mx-auto flex max-w-sm flex-col gap-5 pt-[8vh]">
      <title>{`${title} · Holdpoint`}</title>
      <h1 className="flex items-center gap-2.5 text-xl font-semibold tracking-tight">
        <img src="/icon.svg" alt="" width={28} height={28} />
        {title}
      </h1>
      {error && (
        <Notice tone="bad">
          {Object.hasOwn(SIGN_ON_FAULTS, error)
            ? SIGN_ON_FAULTS[error]
            : "Single sign-on failed: try again, or tell an admin."}
        </Notice>
      )}
      {children}
    </div>
  );
}

function SingleSignOn({ next = "/", children }: { next?: string; children: string }): ReactNode {
  const start = useMutation({
    mutationFn: () =>
      askAuth<{ url: string }>("sign-in/social", {
        provider: "oidc",
        callbackURL: next,
        errorCallbackURL: location.pathname,
      }),
    onSuccess: ({ url }) => location.assign(url),
  });
  return (
    <>
      <Button busy={start.isPending || start.isSuccess} onClick={() => start.mutate()}>
        {children}
      </Button>
      <Refusal error={start.error} />
      <p className="text-center text-xs text-muted">or with a password</p>
    </>
  );
}

export function SignInScreen(): ReactNode {
  const options = useSignInOptions();
  const [{ next }] = useAddress();
  const signIn = useMutation({
    mutationFn: (body: object) => askAuth("sign-in/email", body),
    onSuccess: () => enter(next),
  });
  return (
    <Frame title="Sign in">
      <Card>
        <Loaded query={options}>
          {({ singleSignOn }) => (
            <>
              {singleSignOn && <SingleSignOn next={next}>Use single sign-on</SingleSignOn>}
              <Form
                onSubmit={(field, form) =>
                  signIn.mutate({ email: field("email"), password: passwordOf(form, "password") })
                }
              >
                <Input autoFocus name="email" type="email" label="E-mail address" autoComplete="username" />
                <Input name="password" type="password" label="Password" autoComplete="current-password" />
                <Refusal error={signIn.error} />
                <Button type="submit" look="primary" busy={signIn.isPending || signIn.isSuccess}>
                  Sign in
                </Button>
              </Form>
            </>
          )}
        </Loaded>
      </Card>
      <p className="text-muted">No account, or no password any more? An admin can send you an invitation.</p>
    </Frame>
  );
}

export function JoinScreen(): ReactNode {
  const options = useSignInOptions();
  const draft = useFormDraft(`join:${options.data?.invitation?.email ?? ""}`);
  const join = useMutation({
    mutationFn: (body: object) => askAuth("sign-up/email", body),
    onSuccess() {
      draft.clear();
      enter();
    },
  });
  return (
    <Frame title="Create your account">
      <Loaded query={options}>
        {({ singleSignOn, invitation }) =>
          invitation ? (
            <Card>
              <p>
                {invitation.email ? "You are invited" : "Yours is the first account. You join"} as{" "}
                <strong className="font-semibold">{invitation.role}</strong>, who {ROLE_WORDS[invitation.role]}.
              </p>
              {singleSignOn && <SingleSignOn>Join with single sign-on</SingleSignOn>}
              <Form
                draft={draft}
                onSubmit={(field, form) =>
                  join.mutate({ name: field("name"), email: field("email"), password: passwordOf(form, "password") })
                }
              >
                <Input
                  autoFocus
                  name="name"
                  label="Name"
                  autoComplete="name"
                  hint="Commits that you start or approve will carry it."
                />
                <Input
                  name="email"
                  type="email"
                  label="E-mail address"
                  autoComplete="username"
                  defaultValue={invitation.email ?? ""}
                  readOnly={invitation.email !== null}
                />
                <Input
                  name="password"
                  type="password"
                  label="Password"
                  autoComplete="new-password"
                  hint="At least 10 characters."
                />
                <Refusal error={join.error} />
                <Button type="submit" look="primary" busy={join.isPending || join.isSuccess}>
                  Create the account
                </Button>
              </Form>
            </Card>
          ) : (
            <Notice tone="hold">
              This invitation has been used, was withdrawn or has expired. Ask an admin for a new one, or{" "}
              <Link href="/sign-in" className="underline">
                sign in
              </Link>
              .
            </Notice>
          )
        }
      </Loaded>
    </Frame>
  );
}
