import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { statusWord } from "@/server/core/views/status";
import { feed } from "../data/feed";
import { useStored } from "../data/use-stored";

const readChoice = (stored: unknown): boolean => stored === true;

export function useNotificationChoice(): [boolean, (wanted: boolean) => void] {
  return useStored("notify", readChoice);
}

async function notify(title: string, options: NotificationOptions, open: () => void): Promise<void> {
  try {
    new Notification(title, options).onclick = () => {
      window.focus();
      open();
    };
  } catch {
    // Android forbids the constructor. It is tried first, because a service worker needs a trusted certificate.
    await navigator.serviceWorker.register("/notification-worker.js");
    await (await navigator.serviceWorker.ready).showNotification(title, options);
  }
}

export function useNotifications(): void {
  const [wanted] = useNotificationChoice();
  const router = useRouter();
  useEffect(() => {
    if (!wanted) return;
    const heard = new Set<string>();
    return feed().listen((event) => {
      if (event.kind !== "update") return;
      for (const { row, news } of event.update.rows) {
        // While one stream takes over from another, both bring the same news.
        const key = `${row.id} ${row.status} ${row.checkpoint?.id} ${row.pullRequest?.state} ${row.updatedAt}`;
        if (!news || heard.has(key)) continue;
        heard.add(key);
        // Every tab gets the update, but only the leading tab shows a notification.
        if (!feed().leads) continue;
        const path = `/runs/${row.id}`;
        if (row.status === "cancelled" || (document.hasFocus() && location.pathname === path)) continue;
        const title = `${statusWord(row)}: ${row.scripted ? "[scripted] " : ""}${row.title}`;
        notify(title, { body: row.standing, tag: row.id, data: path }, () => router.push(path)).catch(console.warn);
      }
    });
  }, [wanted, router]);
}
