import { applyPatch, type Operation } from "fast-json-patch";
import { useMemo } from "preact/hooks";
import type { Schema } from "../../api/client";
import { duration, pretty } from "../../lib/format";
import { reveal } from "../../lib/invisible";
import { Changes } from "../../ui/Changes";
import { Code, Json } from "../../ui/Code";
import { Sentence } from "../../ui/Sentence";
import { HookLink, Status, Tag, toneOf } from "../../ui/Values";

/** A reason can quote the event. A longer one gets a box that scrolls. */
export const LONGEST_REASON = 400;

type Step = Schema["Step"];

/** The data before the first step, and after each. It is unknown from the first patch that does not apply. */
function stages(chain: Step[], original: unknown) {
  let data = original;
  const after = chain.map(({ patch }) => {
    try {
      if (patch && data) data = applyPatch(structuredClone(data), structuredClone(patch) as Operation[]).newDocument;
    } catch {
      data = undefined;
    }
    return data;
  });
  return [original, ...after];
}

function wordFor({ outcome, decision, patch }: Step) {
  if (outcome !== "applied") return outcome;
  return decision && decision !== "none" ? decision : patch?.length ? "patched" : "passed";
}

/** What each sync hook did, in order. `original` is the data as it arrived. */
export function Chain({ chain, original }: { chain: Step[]; original: unknown }) {
  const data = useMemo(() => stages(chain, original), [chain, original]);
  return (
    <ol class="steps" aria-label="Chain">
      {chain.map((step, index) => (
        <li key={index} class={toneOf(wordFor(step))}>
          <div class="row">
            <strong>
              <HookLink name={step.hook} />
            </strong>
            <Status is={wordFor(step)} />
            {step.global && <Tag>global</Tag>}
            {step.recheck && <Tag>checked again after a patch</Tag>}
            <span class="aside">{duration(step.durationMs)}</span>
          </div>
          {step.reason &&
            (step.reason.length > LONGEST_REASON ? (
              <Code text={step.reason} />
            ) : (
              <p class="prose">{reveal(step.reason)}</p>
            ))}
          {step.error && (
            <p class="prose toned">
              <Sentence text={step.error} />
            </p>
          )}
          {Boolean(step.patch?.length) &&
            (data[index + 1] ? (
              <Changes before={pretty(data[index])} after={pretty(data[index + 1])} />
            ) : (
              <Json value={step.patch} />
            ))}
          {step.context && <Code text={step.context} />}
          {step.stderr && <Code text={step.stderr} />}
        </li>
      ))}
    </ol>
  );
}
