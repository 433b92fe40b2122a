import type { Schema } from "../../api/client";
import { count } from "../../lib/format";
import { Status, Tag } from "../../ui/Values";

/** The weightiest thing that hooks did with an event. */
export function Result({ event }: { event: Schema["StoredEvent"] }) {
  if (event.decision !== "none") return <Status is={event.decision} />;
  if (event.chain?.some((step) => step.outcome === "failed")) return <Status is="failed" />;
  if (event.originalData) return <Status is="patched" />;
  if (event.runs.length) return <Tag>{count(event.runs.length, "run")}</Tag>;
  return event.context ? <Tag>context</Tag> : null;
}
