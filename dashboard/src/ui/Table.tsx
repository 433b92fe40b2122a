import type { UseQueryResult } from "@tanstack/preact-query";
import { ChevronRight, ChevronsLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { timeStyle } from "../lib/preferences";
import { go, here, param, route } from "../lib/route";
import { LinkButton } from "./Button";
import { Loaded } from "./States";
import { Time } from "./Values";

export interface Column<T> {
  title: string;
  cell?: (row: T) => ComponentChildren;
  /** Instead of `cell` and `width`, for a column of times. */
  time?: (row: T) => string | null | undefined;
  /** In rem, so that live rows do not shift. Columns without one share the rest. */
  width?: number;
  /** The smallest table that has room for it. */
  from?: "medium" | "wide";
  /** Holds buttons: right-aligned, with its title only for screen readers. */
  controls?: boolean;
}

function cellOf<T>({ cell, time }: Column<T>, row: T) {
  if (!time) return cell?.(row);
  const at = time(row);
  return at ? <Time at={at} /> : <span class="muted">Never</span>;
}

function widthOf<T>({ width, time }: Column<T>) {
  const rem = time ? (timeStyle.value === "relative" ? 6 : 9) : width;
  return rem && `${rem}rem`;
}

interface TwoLinesProps {
  first: ComponentChildren;
  second: ComponentChildren;
  /** A wide table has a column for the second line instead. */
  compactOnly?: boolean;
}

export function TwoLines({ first, second, compactOnly }: TwoLinesProps) {
  return (
    <span class="two-lines">
      <span>{first}</span>
      <span class={compactOnly ? "hint until-wide" : "hint"}>{second}</span>
    </span>
  );
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  id: (row: T) => string;
  /** Makes each row open this address. The first column becomes the link. */
  href?: (row: T) => string;
  /** The id of the row that is open. Defaults to the URL's item. */
  current?: string;
}

function open(event: MouseEvent, href: string) {
  const onControl = (event.target as Element).closest("a, button, dialog");
  if (!onControl && getSelection()?.isCollapsed) go(href);
}

export function Table<T>({
  label,
  columns,
  rows,
  id,
  href,
  current = route.value.item,
}: TableProps<T> & { rows: T[] }) {
  const classOf = ({ from, controls }: Column<T>) => `${from ? `from-${from}` : ""} ${controls ? "controls" : ""}`;
  return (
    <div class="card table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" class={classOf(column)} style={{ "--width": widthOf(column) }}>
                <span class={column.controls ? "unseen" : undefined}>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={id(row)} onClick={href && ((event) => open(event, href(row)))}>
              {columns.map((column, index) => (
                <td key={column.title} class={classOf(column)}>
                  {href && index === 0 ? (
                    <a class="row-link" href={href(row)} aria-current={id(row) === current || undefined}>
                      {cellOf(column, row)}
                    </a>
                  ) : (
                    cellOf(column, row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface ListProps<T> extends TableProps<T> {
  query: UseQueryResult<{ items: T[]; next?: string | null }>;
  empty: ComponentChildren;
}

/** One page of a list from the API, in all its states. */
export function List<T>({ query, empty, ...table }: ListProps<T>) {
  return (
    <Loaded query={query}>
      {({ items, next }) => (
        <>
          {items.length ? <Table {...table} rows={items} /> : <div class="card">{empty}</div>}
          <Pager next={next} />
        </>
      )}
    </Loaded>
  );
}

export function Pager({ next }: { next?: string | null }) {
  if (!next && !param("after")) return null;
  return (
    <nav class="row end" aria-label="Paging">
      {param("after") && <LinkButton label="Newest" icon={ChevronsLeft} href={here({ after: null })} />}
      {next && <LinkButton label="Older" icon={ChevronRight} href={here({ after: next })} />}
    </nav>
  );
}
