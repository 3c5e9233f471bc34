import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { Shell } from "@/components/shell/shell";
import { THEME_COOKIE, themeOf } from "@/components/shell/theme";
import "./globals.css";

// Reading a cookie makes every page render on request, which the nonce of the content security policy needs as well.
export default async function Layout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const theme = themeOf((await cookies()).get(THEME_COOKIE)?.value);
  return (
    <html lang="en" data-theme={theme}>
      <body>
        <Shell theme={theme}>{children}</Shell>
      </body>
    </html>
  );
}
