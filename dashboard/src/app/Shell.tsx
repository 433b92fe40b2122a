import { useQuery } from "@tanstack/preact-query";
import { Menu, Search, WifiOff } from "lucide-preact";
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { type Schema, workspace } from "../api/client";
import { connected, follow } from "../api/live";
import { useMe } from "../api/me";
import { go, link, route } from "../lib/route";
import { Empty, Failed, Loaded } from "../ui/States";
import { Account } from "./Account";
import logo from "./logo.svg";
import { Palette } from "./Palette";
import { PAGES, type Page } from "./pages";
import { focusContent, useShortcuts } from "./shortcuts";

export function Shell({ workspaces }: { workspaces: Schema["Workspace"][] }) {
  const me = useMe();
  const pages = PAGES.filter((page) => !page.needs || me[page.needs]);
  const page = pages.find(({ path }) => path === route.value.page);
  const [menuOpen, setMenuOpen] = useState(false);
  const [paletteOpen, setPaletteOpen] = useState(false);
  useShortcuts(pages, () => setPaletteOpen(true));

  // The link that was followed may be gone, and the focus with it.
  const firstAddress = useRef(route.peek());
  useEffect(() => {
    if (route.peek() !== firstAddress.current && document.activeElement === document.body) focusContent();
  }, [page, route.value.item]);
  useEffect(() => route.subscribe(() => setMenuOpen(false)), []);
  useEffect(() => {
    let following: AbortController | undefined;
    const unsubscribe = workspace.subscribe(() => {
      following?.abort();
      following = new AbortController();
      follow(following.signal);
    });
    return () => {
      unsubscribe();
      following?.abort();
    };
  }, []);

  return (
    <div class="shell">
      <button type="button" class="skip button" onClick={focusContent}>
        Skip to content
      </button>
      <header class={menuOpen ? "sidebar open" : "sidebar"}>
        <div class="brand">
          <img src={logo} alt="" width="24" height="24" />
          Hookwright
          <button
            type="button"
            class="button quiet"
            aria-label="Menu"
            aria-expanded={menuOpen}
            onClick={() => setMenuOpen(!menuOpen)}
          >
            <Menu />
          </button>
        </div>
        <div class="sidebar-body">
          <Switcher workspaces={workspaces} />
          <button type="button" class="button jump" onClick={() => setPaletteOpen(true)}>
            <Search /> Go to… <kbd>Ctrl K</kbd>
          </button>
          <nav aria-label="Pages">
            {Object.entries(Object.groupBy(pages, ({ group }) => group)).map(([group, members]) => (
              <div key={group}>
                <p class="nav-group">{group}</p>
                {members?.map((member) => (
                  <a key={member.path} href={link(member.path)} aria-current={member === page ? "page" : undefined}>
                    <member.icon /> {member.title} {member.badge && <member.badge />}
                  </a>
                ))}
              </div>
            ))}
          </nav>
          <Account />
        </div>
      </header>
      <main tabIndex={-1}>
        {!connected.value && (
          <p class="disconnected" role="alert">
            <WifiOff /> Disconnected from the server. What you see may be out of date. Trying again…
          </p>
        )}
        {page ? (
          <View key={`${workspace.value}/${page.path}`} page={page} />
        ) : (
          <Empty title="No such page" action={<a href={link("")}>Go to the overview</a>}>
            The address is wrong, or the page needs an admin token.
          </Empty>
        )}
      </main>
      {paletteOpen && <Palette pages={pages} close={() => setPaletteOpen(false)} />}
    </div>
  );
}

function Switcher({ workspaces }: { workspaces: Schema["Workspace"][] }) {
  const me = useMe();
  const current = workspace.value ?? "";
  const choices = new Map(workspaces.map((one) => [one.default && one.name !== current ? "" : one.name, one.name]));
  if (!me.workspaces) choices.set("*", "Outside any workspace");
  if (!choices.has(current)) choices.set(current, current);
  return (
    <select
      aria-label="Workspace"
      value={current}
      onChange={(e) => go(link(route.value.page, "", { workspace: e.currentTarget.value }))}
    >
      {[...choices].map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

const CODE_IS_GONE = "The page’s code did not arrive. The server may have been upgraded since this tab was opened.";

function View({ page }: { page: Page }) {
  const { item } = route.value;
  const code = useQuery({ queryKey: ["page", page.path], queryFn: page.load, staleTime: "static", gcTime: Infinity });
  const [crash, recover] = useErrorBoundary((error) => reportError(error));
  useEffect(() => route.subscribe(() => recover()), []);
  useEffect(() => {
    document.title = [item, page.title, "Hookwright"].filter(Boolean).join(" · ");
  }, [item, page]);

  // Reloading now would swap the dashboard, and any unsaved edit, for the browser's error page.
  if (!code.data && !connected.value)
    return (
      <Empty icon={WifiOff} title="This page needs the server">
        It opens when the server is back.
      </Empty>
    );
  if (crash) return <Failed error={crash} retry={() => location.reload()} />;
  if (code.error) return <Failed error={new Error(CODE_IS_GONE)} retry={() => location.reload()} />;
  return <Loaded query={code}>{({ default: Content }) => <Content item={item} />}</Loaded>;
}
