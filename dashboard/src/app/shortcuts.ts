import { useEffect } from "preact/hooks";
import { go, here, link, route } from "../lib/route";
import type { Page } from "./pages";

export const SHORTCUTS = {
  "Ctrl K or ?": "Go to a page, a hook or an id",
  "g, then a letter": "Go to a page; the palette shows the letters",
  "j and k": "Next and previous row; Enter opens it",
  "/": "Filter or search",
  Esc: "Close the open item, or clear and then leave a filter",
};

export const focusContent = () => document.querySelector("main")?.focus({ preventScroll: true });

function moveFocus(by: number) {
  const rows = [...document.querySelectorAll<HTMLElement>("main .row-link")].filter((row) => row.checkVisibility());
  const focused = rows.indexOf(document.activeElement as HTMLElement);
  rows[(focused < 0 ? rows.findIndex((row) => row.ariaCurrent) : focused) + by]?.focus();
}

export function useShortcuts(pages: Page[], openPalette: () => void) {
  useEffect(() => {
    let previous = "";
    function onKey(event: KeyboardEvent) {
      const { key } = event;
      const afterG = previous === "g";
      previous = "";
      if (document.querySelector("dialog[open]")) return;
      if (event.ctrlKey || event.metaKey || event.altKey) {
        if (key !== "k" || event.altKey) return;
        event.preventDefault();
        return openPalette();
      }
      // The first Esc clears a search. The next one leaves it, so that the other keys work again.
      if (key === "Escape" && (event.target as Element).matches("input[type=search]:placeholder-shown"))
        return focusContent();
      if ((event.target as Element).closest("input, textarea, select, .editor")) return;

      const page = afterG && pages.find((page) => page.key === key);
      if (page) go(link(page.path));
      else if (key === "j" || key === "k") moveFocus(key === "j" ? 1 : -1);
      else if (key === "/") document.querySelector<HTMLElement>("main input[type=search]")?.focus();
      else if (key === "?") openPalette();
      else if (key === "Escape" && route.value.item && document.querySelector(".panel")) go(here({}, ""));
      else if (key === "g") previous = key;
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [pages, openPalette]);
}
