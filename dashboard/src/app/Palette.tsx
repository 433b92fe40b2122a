import { useEffect, useState } from "preact/hooks";
import { go, link } from "../lib/route";
import { useHooks } from "../pages/hooks/useHooks";
import { Dialog } from "../ui/Dialog";
import type { Page } from "./pages";

const PAGE_OF_ID: Record<string, string> = { evt_: "events", run_: "runs" };

export function Palette({ pages, close }: { pages: Page[]; close: () => void }) {
  const hooks = useHooks().data?.items ?? [];
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState(0);
  const text = typed.trim().toLowerCase();
  const idPage = PAGE_OF_ID[text.slice(0, 4)];
  const places = [
    ...(idPage ? [{ title: text, hint: "Open", href: link(idPage, text) }] : []),
    ...pages.map((page) => ({ title: page.title, hint: `g ${page.key}`, href: link(page.path) })),
    ...hooks.map((hook) => ({ title: hook.name, hint: "Hook", href: link("hooks", hook.name) })),
  ]
    .filter(({ title }) => title.toLowerCase().includes(text))
    .slice(0, 50);
  useEffect(() => {
    document.getElementById(`place-${chosen}`)?.scrollIntoView({ block: "nearest" });
  }, [chosen]);

  function onKeyDown(event: KeyboardEvent) {
    const place = places[chosen];
    if (event.key === "ArrowDown") setChosen(Math.min(chosen + 1, places.length - 1));
    else if (event.key === "ArrowUp") setChosen(Math.max(chosen - 1, 0));
    else if (event.key === "Enter" && place) {
      go(place.href);
      close();
    } else return;
    event.preventDefault();
  }

  return (
    <Dialog title="Go to" close={close}>
      <input
        role="combobox"
        aria-label="A page, a hook, or the id of an event or run"
        aria-expanded="true"
        aria-controls="places"
        aria-activedescendant={places[chosen] && `place-${chosen}`}
        placeholder="A page, a hook, or the id of an event or run"
        autofocus
        value={typed}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          setTyped(event.currentTarget.value);
          setChosen(0);
        }}
      />
      <div id="places" class="places" role="listbox" aria-label="Places">
        {places.map(({ title, hint, href }, index) => (
          <a
            key={index}
            id={`place-${index}`}
            role="option"
            aria-selected={index === chosen}
            href={href}
            onClick={close}
          >
            {title} <kbd>{hint}</kbd>
          </a>
        ))}
      </div>
      {places.length === 0 && <p class="muted">Nothing has that name.</p>}
    </Dialog>
  );
}
