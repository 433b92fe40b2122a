import { FolderGit2, Plus } from "lucide-preact";
import { api, type Schema, workspace } from "../../api/client";
import { useMe } from "../../api/me";
import { usePage } from "../../api/queries";
import { go, link } from "../../lib/route";
import { DeleteButton, DialogButton } from "../../ui/Button";
import { Field, Form, type Values } from "../../ui/Form";
import { Page } from "../../ui/Layout";
import { Empty } from "../../ui/States";
import { List } from "../../ui/Table";
import { Tag } from "../../ui/Values";

const add = ({ path = "", name }: Values) => api.POST("/v1/workspaces", { body: { path, name } });

async function remove(name: string) {
  await api.DELETE("/v1/workspaces/{name}", { params: { path: { name } } });
  if (name === workspace.value) go(link("workspaces", "", { workspace: null }));
}

export default function Workspaces() {
  const canChange = useMe().isAdminOfAll;
  const controls = (one: Schema["Workspace"]) =>
    one.default ? (
      <Tag>default</Tag>
    ) : (
      canChange && (
        <DeleteButton small name={one.name} action={() => remove(one.name)}>
          Its hooks stop, and what Hookwright holds for it is deleted. The folder is not touched.
        </DeleteButton>
      )
    );
  return (
    <Page
      title="Workspaces"
      about="Project folders. Each has its own hooks, events, secrets and memory."
      actions={
        canChange && (
          <DialogButton label="Add a workspace" icon={Plus} kind="primary">
            {(close) => (
              <Form submit="Add" action={add} close={close}>
                <Field
                  label="Folder"
                  name="path"
                  placeholder="/srv/app"
                  hint="On the server’s machine. Its hook files are trusted as they stand, and can run commands."
                  required
                />
                <Field label="Name" name="name" hint="Defaults to the folder’s name." />
              </Form>
            )}
          </DialogButton>
        )
      }
    >
      <List
        label="Workspaces"
        query={usePage("/v1/workspaces")}
        id={(one) => one.name}
        href={(one) => link("", "", { workspace: one.default ? null : one.name })}
        empty={<Empty icon={FolderGit2} title="No workspaces" />}
        columns={[
          { title: "Name", width: 14, cell: (one) => one.name },
          { title: "Folder", from: "medium", cell: (one) => <code>{one.path}</code> },
          { title: "Added", from: "wide", time: (one) => one.createdAt },
          { title: "Actions", width: 5.5, controls: true, cell: controls },
        ]}
      />
    </Page>
  );
}
