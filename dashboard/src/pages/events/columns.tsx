import type { Schema } from "../../api/client";
import { type Column, TwoLines } from "../../ui/Table";
import { Result } from "./Result";
import { summarise } from "./summary";

/** A table that is not wide shows the summary under the type. */
export const EVENT_COLUMNS: Column<Schema["StoredEvent"]>[] = [
  { title: "Type", width: 14, cell: (event) => <TwoLines first={event.type} second={summarise(event)} compactOnly /> },
  { title: "Summary", from: "wide", cell: (event) => <span class="muted">{summarise(event)}</span> },
  { title: "Source", width: 10, from: "wide", cell: (event) => <span class="muted">{event.source}</span> },
  { title: "Result", width: 5.5, cell: (event) => <Result event={event} /> },
  { title: "When", time: (event) => event.time },
];
