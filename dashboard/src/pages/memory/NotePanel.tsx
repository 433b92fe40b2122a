import { Pencil, Plus } from "lucide-preact";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { useGet } from "../../api/queries";
import { count } from "../../lib/format";
import { go, here } from "../../lib/route";
import { DeleteButton, DialogButton } from "../../ui/Button";
import { Json } from "../../ui/Code";
import { Field, Form, type Values } from "../../ui/Form";
import { Facts, Section } from "../../ui/Layout";
import { Loaded } from "../../ui/States";
import { Status, Tag, Time } from "../../ui/Values";
import { DecisionSteps } from "./Decisions";

export function NewNote() {
  if (!useMe().canSend) return null;
  return (
    <DialogButton label="New note" icon={Plus} kind="primary">
      {(close) => <NoteForm close={close} />}
    </DialogButton>
  );
}

function NoteForm({ note, close }: { note?: Schema["Note"]; close: () => void }) {
  async function save({ text = "", name, description, type }: Values) {
    // A description that is left out stays as it was.
    const body = { text, name, description: description ?? (note?.description ? "" : undefined), type };
    const decision = await answer(
      note
        ? api.PUT("/v1/memory/notes/{id}", { params: { path: { id: note.id } }, body })
        : api.POST("/v1/memory/notes", { body }),
    );

    if (decision.noteId) go(here({}, decision.noteId));
    return decision.op === "noop" ? `Nothing changed: ${decision.reason}` : "Saved the note.";
  }
  return (
    <Form submit="Save" action={save} close={close}>
      <Field label="Text" name="text" rows={8} initial={note?.text} hint="Markdown." required />
      {!note && <Field label="Name" name="name" hint="Defaults to its first words." />}
      <Field label="Description" name="description" initial={note?.description ?? undefined} />
      <Field label="Type" name="type" initial={note?.type} placeholder="project" />
    </Form>
  );
}

export function NotePanel({ id }: { id: string }) {
  const params = { path: { id } };
  const query = useGet("/v1/memory/notes/{id}", params, { pace: "slow" });
  const decisions = useGet("/v1/memory/decisions", { query: { note: id } }, { pace: "slow" });
  const { canSend } = useMe();
  return (
    <Loaded query={query}>
      {(note) => (
        <>
          <h2 class="panel-title">
            {note.name} <Tag>{note.type}</Tag> {note.promoted && <Status is="promoted" />}
          </h2>
          {canSend && (
            <div class="row">
              <DialogButton label="Edit" title={`Edit ${note.name}`} icon={Pencil}>
                {(close) => <NoteForm note={note} close={close} />}
              </DialogButton>
              <DeleteButton
                name={note.name}
                action={() => api.DELETE("/v1/memory/notes/{id}", { params }).then(() => go(here({ q: null }, "")))}
              >
                You can bring it back from the Decisions tab.
              </DeleteButton>
            </div>
          )}
          <p class="prose said">{note.text}</p>
          <Facts
            facts={{
              Description: note.description,
              Changed: [<Time key="time" at={note.updatedAt} />, ` from ${note.origin}`],
              Recalled: note.recalledAt
                ? [`${count(note.recalls, "time")}, last `, <Time key="time" at={note.recalledAt} />]
                : "Never",
            }}
          />
          {Object.keys(note.metadata).length > 0 && <Json value={note.metadata} />}
          <Section title="Decisions">
            <Loaded query={decisions}>{({ items }) => <DecisionSteps decisions={items} />}</Loaded>
          </Section>
        </>
      )}
    </Loaded>
  );
}
