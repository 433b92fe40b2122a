import { Lock, Pencil, Plus } from "lucide-preact";
import { api, type Schema } from "../../api/client";
import { usePage } from "../../api/queries";
import { DeleteButton, DialogButton } from "../../ui/Button";
import { Field, Form, type Values } from "../../ui/Form";
import { Page } from "../../ui/Layout";
import { Empty } from "../../ui/States";
import { List } from "../../ui/Table";

export default function Secrets() {
  return (
    <Page
      title="Secrets"
      about="Stored encrypted, masked in output, and never shown again."
      actions={
        <DialogButton label="New secret" icon={Plus} kind="primary">
          {(close) => <SecretForm close={close} />}
        </DialogButton>
      }
    >
      <List
        label="Secrets"
        query={usePage("/v1/secrets")}
        id={(secret) => secret.name}
        empty={
          <Empty icon={Lock} title="No secrets yet">
            A hook names one in <code>secretEnv</code> for its command, or in <code>secretHeaders</code> for its
            request.
          </Empty>
        }
        columns={[
          { title: "Name", cell: (secret) => <strong>{secret.name}</strong> },
          { title: "Set", time: (secret) => secret.updatedAt },
          { title: "Actions", width: 5.5, controls: true, cell: (secret) => <Controls secret={secret} /> },
        ]}
      />
    </Page>
  );
}

function Controls({ secret: { name } }: { secret: Schema["Secret"] }) {
  return (
    <>
      <DialogButton label={`Replace ${name}`} icon={Pencil} kind="icon">
        {(close) => <SecretForm known={name} close={close} />}
      </DialogButton>
      <DeleteButton small name={name} action={() => api.DELETE("/v1/secrets/{name}", { params: { path: { name } } })}>
        Hooks that use this secret will fail until it is set again.
      </DeleteButton>
    </>
  );
}

function SecretForm({ known, close }: { known?: string; close: () => void }) {
  async function save({ name = known, value = "" }: Values) {
    await api.POST("/v1/secrets", { body: { name, value } });
    return `Saved ${name}.`;
  }
  return (
    <Form submit="Save" action={save} close={close}>
      {!known && (
        <Field
          label="Name"
          name="name"
          placeholder="registry-token"
          hint="A secret that has this name is replaced."
          required
        />
      )}
      <Field label="Value" name="value" rows={3} required />
    </Form>
  );
}
