import { ChevronLeft, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { here, link, route } from "../lib/route";
import { LinkButton } from "./Button";

interface PageProps {
  title: ComponentChildren;
  about?: ComponentChildren;
  /** The title of the list that this page is an item of. */
  back?: string;
  actions?: ComponentChildren;
  /** The open item, beside the list. */
  panel?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, about, back, actions, panel, children }: PageProps) {
  return (
    <div class={panel ? "page split" : "page"}>
      <div class="page-body">
        <div class="page-head">
          <div class="grow">
            {back && (
              <a class="back" href={link(route.value.page)}>
                <ChevronLeft /> {back}
              </a>
            )}
            <h1>{title}</h1>
            {about && <p class="muted">{about}</p>}
          </div>
          <div class="row">{actions}</div>
        </div>
        {children}
      </div>
      {panel && <Panel key={route.value.item}>{panel}</Panel>}
    </div>
  );
}

function Panel({ children }: { children: ComponentChildren }) {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    panel.current?.focus({ preventScroll: true });
    // On a narrow screen the list is hidden until the panel has gone.
    return () => requestAnimationFrame(() => document.activeElement?.matches("body, main") && opener?.focus());
  }, []);
  return (
    <section ref={panel} class="panel" aria-label="Details" tabIndex={-1}>
      <div class="panel-close">
        <LinkButton label="Close" icon={X} kind="icon" href={here({ attempt: null }, "")} />
      </div>
      {children}
    </section>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: ComponentChildren;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="section">
      <div class="row spread">
        <h2>{title}</h2>
        {aside && <div class="row">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

/** Labelled values. One that is empty is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export interface Tab {
  title: string;
  href: string;
  current: boolean;
  count?: ComponentChildren;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ title, href, current, count }) => (
        <a key={title} href={href} aria-current={current ? "page" : undefined}>
          {title} {count !== undefined && <span class="count">{count}</span>}
        </a>
      ))}
    </nav>
  );
}

/** Parts of a page, of which `?tab=` picks one. The first is the default. */
export function TabbedViews({
  views,
  item = route.value.item,
}: {
  views: Record<string, ComponentChildren>;
  item?: string;
}) {
  const { page, params } = route.value;
  const titles = Object.keys(views).filter((title) => views[title]);
  const current = titles.find((title) => title.toLowerCase() === params.tab) ?? titles[0] ?? "";
  const tabs = titles.map((title, index) => ({
    title,
    href: link(page, item, { tab: index ? title.toLowerCase() : null }),
    current: title === current,
  }));
  return (
    <>
      <Tabs label="Views" tabs={tabs} />
      <div key={current} class="stack">
        {views[current]}
      </div>
    </>
  );
}
