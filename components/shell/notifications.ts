import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { z } from "zod";
import { STATUS_WORDS } from "@/server/run/narrate";
import { feed } from "../data/feed";
import { useStored } from "../data/use-stored";

const Wanted = z.boolean().catch(false);

export function useNotificationChoice(): [boolean, (wanted: boolean) => void] {
  return useStored("notify", Wanted);
}

export function useNotifications(): void {
  const [wanted] = useNotificationChoice();
  const router = useRouter();
  useEffect(() => {
    if (!wanted) return;
    return feed().listen((event) => {
      // Every tab hears the news, and only the one that leads tells it.
      if (event.kind !== "update" || !feed().leads) return;
      for (const { row, news } of event.update.rows) {
        const path = `/runs/${row.id}`;
        if (!news || row.status === "cancelled" || (document.hasFocus() && location.pathname === path)) continue;
        const title = `${STATUS_WORDS[row.status]}: ${row.scripted ? "[scripted] " : ""}${row.title}`;
        new Notification(title, { body: row.standing, tag: row.id }).onclick = () => {
          window.focus();
          router.push(path);
        };
      }
    });
  }, [wanted, router]);
}
