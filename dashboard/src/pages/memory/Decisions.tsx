import { Undo2 } from "lucide-preact";
import { api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { usePage } from "../../api/queries";
import { link, route } from "../../lib/route";
import { ActionButton } from "../../ui/Button";
import { Changes } from "../../ui/Changes";
import { ChoiceFilter } from "../../ui/Filters";
import { Sentence } from "../../ui/Sentence";
import { Empty, Loaded, NoMatch } from "../../ui/States";
import { Pager } from "../../ui/Table";
import { Status, Time, toneOf } from "../../ui/Values";

type Decision = Schema["NoteDecision"];

const ORIGINS: Decision["origin"][] = ["http", "cli", "tool", "block", "file", "pipeline", "extractor", "dreaming"];

export function Decisions() {
  const { op, origin } = route.value.params as Partial<Decision>;
  const decisions = usePage("/v1/memory/decisions", { op, origin }, { pace: "slow" });
  const empty = (
    <Empty title="No decisions yet">Every attempt to change a note is recorded here, and can be undone.</Empty>
  );
  return (
    <>
      <search class="filters">
        <ChoiceFilter label="Outcome" name="op" choices={["add", "update", "delete", "noop", "reject"]} />
        <ChoiceFilter label="Origin" name="origin" choices={ORIGINS} />
      </search>
      <Loaded query={decisions}>
        {({ items, next }) => (
          <>
            <div class="card padded">
              {items.length ? (
                <DecisionSteps decisions={items} />
              ) : op || origin ? (
                <NoMatch what="decisions" clear={link("memory", "", { tab: "decisions" })} />
              ) : (
                empty
              )}
            </div>
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}

const changes = ({ op }: Decision) => op !== "noop" && op !== "reject";

/** Newest first. Only a note's latest change can be undone. */
export function DecisionSteps({ decisions }: { decisions: Decision[] }) {
  const { canSend } = useMe();
  const isLatest = (decision: Decision) =>
    decisions.find((other) => other.noteId === decision.noteId && changes(other)) === decision;
  const revert = (id: string) =>
    api.POST("/v1/memory/decisions/{id}/revert", { params: { path: { id } } }).then(() => "Undone.");
  return (
    <ol class="steps" aria-label="Decisions">
      {decisions.map((decision) => {
        const { id, op, origin, author, reason, before, after, time } = decision;
        return (
          <li key={id} class={toneOf(op)}>
            <div class="row">
              <Status is={op} />
              <strong>{(after ?? before)?.name}</strong>
              <span class="muted">
                by {author}, from {origin}
              </span>
              <span class="aside">
                <Time at={time} />{" "}
                {canSend && isLatest(decision) && (
                  <ActionButton label="Undo" icon={Undo2} kind="icon" action={() => revert(id)} />
                )}
              </span>
            </div>
            <p class="hint">
              <Sentence text={reason} />
            </p>
            {changes(decision) && before?.text !== after?.text && (
              <Changes before={before?.text ?? ""} after={after?.text ?? ""} />
            )}
          </li>
        );
      })}
    </ol>
  );
}
