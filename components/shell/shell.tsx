"use client";

import "./zod-settings";
import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import { CircleUser, Plus, WifiOff } from "lucide-react";
import { usePathname } from "next/navigation";
import { useEffect, useSyncExternalStore, type ReactNode } from "react";
import { api, isSignedOut, queryClient } from "../data/api";
import { storeFor } from "../data/storage";
import { useCaller } from "../data/use-caller";
import { useLiveQueries } from "../data/use-live-queries";
import { LinkButton } from "../ui/button";
import { Link } from "../ui/link";
import { Loaded } from "../ui/states";
import { Badge } from "../ui/status";
import { watchTyping } from "../ui/stray-typing";
import { useSingleClicks } from "./single-clicks";
import { useNotifications } from "./notifications";
import { useWaitingCount } from "./page-title";
import type { Theme } from "./theme";
import { ThemeSwitch } from "./theme-switch";

const PLACES = [
  ["/", "Home"],
  ["/history", "History"],
  ["/metrics", "Metrics"],
  ["/workers", "Workers"],
  ["/settings", "Settings"],
] as const;

/** The pages for people who have not signed in. */
const PUBLIC_PAGES = ["/sign-in", "/join"];

export function Shell({ theme, children }: { theme: Theme; children: ReactNode }): ReactNode {
  const isPublic = PUBLIC_PAGES.includes(usePathname());
  useSingleClicks();
  useEffect(watchTyping, []);
  return (
    <QueryClientProvider client={queryClient}>
      <a
        href="#content"
        className="sr-only rounded-md bg-surface focus:not-sr-only focus:fixed focus:top-2 focus:left-2 focus:z-50 focus:p-2"
      >
        Skip to the content
      </a>
      {!isPublic && <Header theme={theme} />}
      {!isPublic && <Connection />}
      <main id="content" className="mx-auto max-w-7xl px-3 py-5 sm:px-6 sm:py-7">
        <OnceInteractive>{isPublic ? children : <OnceKnown>{children}</OnceKnown>}</OnceInteractive>
      </main>
    </QueryClientProvider>
  );
}

const neverChanges = (): (() => void) => () => undefined;

/** A field that showed before its scripts had arrived would lose what was typed into it. */
function OnceInteractive({ children }: { children: ReactNode }): ReactNode {
  return (
    useSyncExternalStore(
      neverChanges,
      () => true,
      () => false,
    ) && children
  );
}

/** What a page offers depends on who is looking. Someone whose session has ended goes back to the sign-in page. */
function OnceKnown({ children }: { children: ReactNode }): ReactNode {
  const query = useQuery(api.account.me.queryOptions());
  const mustSignIn = isSignedOut(query.error) && query.data?.person !== null;
  useEffect(() => {
    if (mustSignIn) location.reload();
  }, [mustSignIn]);
  const email = query.data?.person?.email;
  // Before any page renders, since pages read their drafts as they do.
  storeFor(email);
  return (
    <Loaded key={email} query={query}>
      {() => children}
    </Loaded>
  );
}

function Header({ theme }: { theme: Theme }): ReactNode {
  const path = usePathname();
  const waiting = useWaitingCount();
  const { inTeam, person, is } = useCaller();
  return (
    <header className="border-b bg-surface">
      <div className="mx-auto flex max-w-7xl flex-wrap items-center gap-x-6 px-3 sm:px-6">
        <Link href="/" className="flex h-13 items-center gap-2 text-base font-semibold tracking-tight">
          <img src="/icon.svg" alt="" width={24} height={24} />
          Holdpoint
        </Link>
        <nav aria-label="Main" className="flex gap-4 sm:gap-5 max-sm:order-last max-sm:w-full">
          {PLACES.filter(([href]) => inTeam || href !== "/workers").map(([href, name]) => (
            <Link
              key={href}
              href={href}
              aria-current={path === href ? "page" : undefined}
              className="-mb-px flex h-10 items-center gap-1.5 border-b-2 border-transparent font-medium text-muted hover:text-ink aria-[current]:border-ink aria-[current]:text-ink sm:h-13"
            >
              {name}
              {href === "/" && waiting > 0 && <Badge tone="hold">{waiting}</Badge>}
            </Link>
          ))}
        </nav>
        <div className="ml-auto flex items-center gap-1">
          <OnceInteractive>
            <ThemeSwitch initial={theme} />
          </OnceInteractive>
          {person && (
            <LinkButton look="quiet" href="/account" aria-label={`Account of ${person.name}`}>
              <CircleUser />
              <span className="max-w-40 truncate max-lg:hidden">{person.name}</span>
            </LinkButton>
          )}
          {is("member") && (
            <LinkButton href="/new" shortcut="n">
              <Plus />
              New task
            </LinkButton>
          )}
        </div>
      </div>
    </header>
  );
}

function Connection(): ReactNode {
  const connected = useLiveQueries();
  useNotifications();
  return (
    <div role="status" className="sticky top-0 z-30">
      {!connected && (
        <p className="flex items-center justify-center gap-2 bg-hold-soft px-3 py-2 font-medium text-hold">
          <WifiOff />
          The connection to Holdpoint is lost. Reconnecting…
        </p>
      )}
    </div>
  );
}
