import { Send } from "lucide-preact";
import { answer, api } from "../../api/client";
import { useMe } from "../../api/me";
import { parseJson, pretty } from "../../lib/format";
import { go, link } from "../../lib/route";
import { DialogButton } from "../../ui/Button";
import { Suggestions } from "../../ui/Filters";
import { Field, Form, type Values } from "../../ui/Form";
import { useCatalog } from "./catalog";
import { sampleOf } from "./sample";

export async function sendAndOpen(type: string, data: Record<string, unknown>) {
  const { id } = await answer(api.POST("/v1/events", { body: { type, data } }));
  go(link("events", id));
}

/** The fields of a form that describes an event. Read them with `eventOf`. */
export function EventFields({ type, data }: ReturnType<typeof sampleOf>) {
  return (
    <>
      <Field label="Event type" name="type" initial={type} list="event-types" required />
      <Suggestions id="event-types" values={useCatalog().map((entry) => entry.type)} />
      <Field label="Data" name="data" rows={8} initial={pretty(data)} hint="A JSON object." />
    </>
  );
}

export const eventOf = ({ type = "", data = "{}" }: Values) => ({
  type: type.trim(),
  data: parseJson("The data", data),
});

export function SendEvent() {
  if (!useMe().canSend) return null;
  const send = async (values: Values) => {
    const { type, data } = eventOf(values);
    await sendAndOpen(type, data);
  };
  return (
    <DialogButton label="Send an event" icon={Send}>
      {(close) => (
        <Form submit="Send" action={send} close={close}>
          <p class="muted">It is a real event: the hooks that match it will run.</p>
          <EventFields {...sampleOf("custom.*")} />
        </Form>
      )}
    </DialogButton>
  );
}
