import { Monitor, Moon, Sun } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "../ui/button";
import { THEME_COOKIE, type Theme } from "./theme";

const THEMES = { system: [Monitor, "light"], light: [Sun, "dark"], dark: [Moon, "system"] } as const;
const YEAR_S = 365 * 24 * 60 * 60;

/** The choice is a cookie, so that the server sends each page in the right colours and none flashes. */
function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  document.cookie = `${THEME_COOKIE}=${theme}; path=/; max-age=${YEAR_S}; samesite=lax`;
}

export function ThemeSwitch({ initial }: { initial: Theme }): ReactNode {
  const [theme, setTheme] = useState(initial);
  const [Icon, next] = THEMES[theme];
  const label = `Theme: ${theme}. Switch to ${next}`;
  const change = (): void => {
    applyTheme(next);
    setTheme(next);
  };
  return (
    <Button look="quiet" aria-label={label} title={label} onClick={change}>
      <Icon />
    </Button>
  );
}
