import type { ReactNode } from "react";
import { Route } from "@/server/core/model/conversation";
import type { Routes } from "@/server/core/model/model-name";
import { Input, type Fields } from "../ui/form";
import { ROUTE_WORDS } from "../ui/format";

interface Props {
  initial?: Routes;
  /** What an empty field means. */
  placeholder: string;
  summaryPlaceholder?: string;
}

export function RouteFields({ initial, placeholder, summaryPlaceholder = placeholder }: Props): ReactNode {
  return (
    <div className="grid gap-2 sm:grid-cols-2">
      {Route.options.map((route) => (
        <Input
          key={route}
          mono
          name={route}
          label={ROUTE_WORDS[route]}
          defaultValue={initial?.[route]}
          placeholder={route === "summarize" ? summaryPlaceholder : placeholder}
          className="[&>label]:text-xs [&>label]:font-normal [&>label]:text-muted"
        />
      ))}
    </div>
  );
}

export function readRoutes(field: Fields): Routes {
  return Object.fromEntries(Route.options.filter((route) => field(route)).map((route) => [route, field(route)]));
}
