import type { UseQueryResult } from "@tanstack/preact-query";
import { CircleAlert, CircleCheck, Inbox, Info, type LucideIcon, SearchX, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { problemOf, type Schema } from "../api/client";
import { link, route } from "../lib/route";
import { Sentence } from "./Sentence";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

/** Shows loading and failure, and hands over the data. Data already shown outlasts a lost connection. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ComponentChildren }) {
  // A failed query is pending again while it is retried. Keeping its error stops the screen from flashing.
  const last = useRef<Error | null>(null);
  const error = query.error ?? (query.isPending && query.errorUpdateCount > 0 ? last.current : null);
  last.current = error;
  const refused = (problemOf(error)?.status ?? 500) < 500;
  if (query.data !== undefined && !refused) return <>{children(query.data)}</>;
  if (error) return <Failed error={error} retry={query.refetch} />;
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

interface EmptyProps {
  title: string;
  icon?: LucideIcon;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ title, icon: Icon = Inbox, action, children }: EmptyProps) {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function NoMatch({ what, clear = link(route.value.page) }: { what: string; clear?: string }) {
  return (
    <Empty icon={SearchX} title={`No ${what} match these filters`} action={<a href={clear}>Clear the filters</a>} />
  );
}

export function Failed({ error, retry }: { error: Error; retry: () => void }) {
  const { page, item, params } = route.value;
  // Asking again cannot mend a filter in the address that the server refuses.
  const badFilter = problemOf(error)?.errors?.some(({ pointer }) => params[pointer.slice(1)] !== undefined);
  const again = badFilter ? (
    <a href={link(page, item, { tab: params.tab })}>Clear the filters</a>
  ) : (
    <button type="button" class="button" onClick={() => retry()}>
      Try again
    </button>
  );
  return (
    <div class="failed" role="alert">
      <Empty icon={CircleAlert} title={problemOf(error)?.title ?? "This could not be loaded"} action={again}>
        <Sentence text={error.message} />
      </Empty>
    </div>
  );
}

const ICONS = { good: CircleCheck, bad: CircleAlert, warn: TriangleAlert, info: Info, plain: Info };

export function Notice({
  tone,
  action,
  children,
}: {
  tone: Tone;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  const Icon = ICONS[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div class="grow">{children}</div>
      {action}
    </div>
  );
}

export function Faults({ faults }: { faults: Schema["FieldError"][] }) {
  return (
    <ul class="faults">
      {faults.map(({ line, pointer, message }, index) => (
        <li key={index}>
          {line && <strong>Line {line} </strong>}
          {pointer && <code>{pointer}</code>} <Sentence text={message} />
        </li>
      ))}
    </ul>
  );
}

export function ErrorNotice({ error }: { error: Error }) {
  const faults = problemOf(error)?.errors;
  return <Notice tone="bad">{faults?.length ? <Faults faults={faults} /> : <Sentence text={error.message} />}</Notice>;
}
