import { KeyRound, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { ALL, useGet, usePage } from "../../api/queries";
import { DeleteButton, DialogButton } from "../../ui/Button";
import { Field, Form, type Values } from "../../ui/Form";
import { Page } from "../../ui/Layout";
import { Empty } from "../../ui/States";
import { List } from "../../ui/Table";
import { Tag } from "../../ui/Values";
import { ShownOnce } from "./ShownOnce";

const ROLES = {
  viewer: "viewer: reads",
  sender: "sender: sends events",
  agent: "agent: reads, sends events, uses memory, proposes changes",
  admin: "admin: everything, including running code on the server",
};

const LIFETIMES = {
  "": "Never",
  "1day": "In a day",
  "30days": "In 30 days",
  "90days": "In 90 days",
  "365days": "In a year",
};

export default function Tokens() {
  const me = useMe();
  const remove = ({ name }: Schema["Token"]) =>
    name === me.name ? (
      <Tag>in use</Tag>
    ) : (
      <DeleteButton small name={name} action={() => api.DELETE("/v1/tokens/{name}", { params: { path: { name } } })}>
        Whatever uses this token is locked out at once.
      </DeleteButton>
    );
  return (
    <Page
      title="Tokens"
      about="Who may call this server, and what each may do."
      actions={
        <DialogButton label="New token" icon={Plus} kind="primary">
          {(close) => <NewToken close={close} />}
        </DialogButton>
      }
    >
      <List
        label="Tokens"
        query={usePage("/v1/tokens")}
        id={(token) => token.name}
        empty={<Empty icon={KeyRound} title="No tokens" />}
        columns={[
          { title: "Name", cell: (token) => <strong>{token.name}</strong> },
          { title: "Role", width: 5.5, cell: (token) => <Tag>{token.role}</Tag> },
          {
            title: "Workspaces",
            from: "medium",
            cell: (token) => token.workspaces?.join(", ") ?? <span class="muted">All</span>,
          },
          { title: "Owner", width: 10, from: "wide", cell: (token) => token.owner },
          { title: "Created", from: "wide", time: (token) => token.createdAt },
          { title: "Expires", from: "medium", time: (token) => token.expiresAt },
          { title: "Actions", width: 5, controls: true, cell: remove },
        ]}
      />
    </Page>
  );
}

function NewToken({ close }: { close: () => void }) {
  const [made, setMade] = useState<string | null>();
  const workspaces = useGet("/v1/workspaces", ALL).data?.items ?? [];
  async function create({ name = "", role, owner, expiresIn }: Values, form: FormData) {
    const only = form.getAll("workspaces") as string[];
    const body = { name, role: role as Schema["Role"], owner, expiresIn, workspaces: only.length ? only : undefined };
    setMade((await answer(api.POST("/v1/tokens", { body }))).token);
  }
  if (made) return <ShownOnce what="token" value={made} close={close} />;
  return (
    <Form submit="Create" action={create}>
      <Field label="Name" name="name" placeholder="ci" required />
      <Field label="Role" name="role" choices={ROLES} />
      <Field label="Owner" name="owner" hint="Whose it is. Leave empty for your own." />
      <Field label="Expires" name="expiresIn" choices={LIFETIMES} />
      <fieldset class="field">
        <legend>Limit to workspaces</legend>
        {workspaces.map(({ name }) => (
          <label key={name} class="row check">
            <input type="checkbox" name="workspaces" value={name} /> {name}
          </label>
        ))}
        <p class="hint">With none ticked, it works in all of them.</p>
      </fieldset>
    </Form>
  );
}
