import { useState } from "preact/hooks";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/queries";
import { clip, relative } from "../../lib/format";
import { Field, type Values } from "../../ui/Form";
import { EventFields, eventOf } from "../events/SendEvent";
import { sampleOf } from "../events/sample";
import { summarise } from "../events/summary";

/** Form fields that choose a recent event of a hook's type, or describe a new one. */
export function EventPicker({ hook }: { hook: Pick<Schema["Hook"], "when"> }) {
  const [type = "custom.*"] = [hook.when.type].flat();
  const recent = useGet("/v1/events", { query: { type, limit: 20 } }, { pace: "still" }).data?.items ?? [];
  const [stored, setStored] = useState("");
  const choices = recent.map((event) => [
    event.id,
    `${relative(Date.parse(event.time), Date.now())}: ${clip(summarise(event) || event.type, 60)}`,
  ]);
  return (
    <>
      <Field
        label="Event"
        name="eventId"
        choices={{ "": "A new one, written here", ...Object.fromEntries(choices) }}
        onChange={setStored}
      />
      {!stored && <EventFields {...sampleOf(type)} />}
    </>
  );
}

/** A stored event's id, or a new event. */
export const pickedEvent = (values: Values) => values.eventId ?? eventOf(values);
