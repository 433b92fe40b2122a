import { FlaskConical, History } from "lucide-preact";
import { useState } from "preact/hooks";
import { answer, api, type Schema } from "../../api/client";
import { ActionButton, DialogButton } from "../../ui/Button";
import { Form } from "../../ui/Form";
import { Section } from "../../ui/Layout";
import { EventFields, eventOf } from "../events/SendEvent";
import { sampleOf } from "../events/sample";
import { BacktestResult, SampleResult } from "./Backtest";

interface Props {
  /** The hook as it stands in the editor. */
  text: string;
  /** The same, parsed. Absent while it is not valid. */
  hook?: Pick<Schema["Hook"], "when">;
}

/** Tries a hook without saving it. */
export function Trial({ text, hook }: Props) {
  const [tried, setTried] = useState<{ text: string; sample: boolean; result: Schema["Backtest"] }>();
  const [lastSample, setLastSample] = useState<ReturnType<typeof eventOf>>();
  const [type = "custom.*"] = [hook?.when.type ?? []].flat();
  const sample = lastSample?.type === sampleOf(type).type ? lastSample : sampleOf(type);

  async function attempt(event?: ReturnType<typeof eventOf>) {
    if (event) setLastSample(event);
    const result = await answer(api.POST("/v1/hooks/backtest", { body: { hook: text, event } }));
    setTried({ text, sample: Boolean(event), result });
  }

  return (
    <Section title="Try it">
      <p class="muted">Nothing is saved, and no command runs.</p>
      <div class="row">
        <DialogButton label="Try a sample" icon={FlaskConical} disabled={!hook}>
          {(close) => (
            <Form submit="Try" action={(values) => attempt(eventOf(values))} close={close}>
              <EventFields {...sample} />
            </Form>
          )}
        </DialogButton>
        <ActionButton label="Backtest on stored events" icon={History} disabled={!hook} action={() => attempt()} />
      </div>
      <div class="stack tight" role="status">
        {tried && tried.text !== text && <p class="hint">This result is from before your last edit.</p>}
        {tried && (tried.sample ? <SampleResult result={tried.result} /> : <BacktestResult result={tried.result} />)}
      </div>
    </Section>
  );
}
