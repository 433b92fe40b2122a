import { javascript } from "@codemirror/lang-javascript";
import { yaml } from "@codemirror/lang-yaml";
import { FilePlus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { stringify } from "yaml";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { remember } from "../../api/queries";
import { Conflict } from "../../editor/Conflict";
import { useDraft } from "../../editor/draft";
import { Editor } from "../../editor/Editor";
import { SaveBar } from "../../editor/SaveBar";
import { go, link } from "../../lib/route";
import { Button, DialogButton } from "../../ui/Button";
import { Segments } from "../../ui/Filters";
import { Field, Form } from "../../ui/Form";
import { Notice } from "../../ui/States";

/** Text by path. */
type Files = Record<string, string>;

const MANIFEST = "actionblock.yaml";

const STARTER = {
  [MANIFEST]: `name: greet
description: Says hello
version: 1.0.0
entryPoint: index.js
inputs:
  - {name: who, type: string, required: true}
outputs:
  - {name: greeting, type: string}
`,
  "index.js": `import codebolt from "@codebolt/codeboltjs";

codebolt.app.onMessage(async ({ params }) => {
  codebolt.app.sendMessage({ greeting: "Hello, " + params.who });
});
`,
};

const languageOf = (path: string) =>
  /\.ya?ml$/.test(path) ? yaml() : /\.([cm]?js|json)$/.test(path) ? javascript() : [];

export function BlockEditor({ block }: { block?: Schema["Block"] }) {
  const editable = useMe().isAdmin && (!block || block.source === "api");
  const stored: Files = block ? { [MANIFEST]: stringify(block.manifest), ...block.files } : STARTER;
  const [draft, keepDraft] = useDraft<{ files: Files; base: string }>();
  const current = stringify(stored, { sortMapEntries: true, lineWidth: 0 });
  const { files: all, base } = draft ?? { files: stored, base: current };
  const setDraft = (files: Files) => keepDraft({ files, base });
  const [chosen, setChosen] = useState(MANIFEST);
  const path = chosen in all ? chosen : MANIFEST;

  async function save() {
    const { [MANIFEST]: manifest, ...files } = all;
    const body = { manifest, files };
    const saved = await answer(
      block
        ? api.PUT("/v1/blocks/{name}", { params: { path: { name: block.name } }, body })
        : api.POST("/v1/blocks", { body }),
    );
    if (block) remember("/v1/blocks/{name}", { path: { name: block.name } }, { ...saved, files });
    else go(link("blocks", saved.name));
    return `Saved ${saved.name}.`;
  }

  async function add({ name = "" }) {
    setDraft({ ...all, [name]: all[name] ?? "" });
    setChosen(name);
  }

  return (
    <div class="stack">
      {block && block.source !== "api" && (
        <Notice tone="plain">
          {block.path
            ? `This block is edited in its folder, ${block.path}.`
            : block.source === "builtin"
              ? "This block is built in."
              : "This block is edited in its folder."}
        </Notice>
      )}
      {block && block.shadows.length > 0 && (
        <Notice tone="info">It hides the {block.shadows.join(" and ")} block of the same name.</Notice>
      )}
      <div class="row">
        <Segments
          label="File"
          value={path}
          choices={Object.fromEntries(Object.keys(all).map((name) => [name, name]))}
          onChange={setChosen}
        />
        {editable && (
          <DialogButton label="Add a file" icon={FilePlus} kind="icon">
            {(close) => (
              <Form submit="Add" action={add} close={close}>
                <Field label="Path" name="name" placeholder="lib/util.js" hint="Inside the block’s folder." required />
              </Form>
            )}
          </DialogButton>
        )}
        {editable && path !== MANIFEST && (
          <Button
            label={`Remove ${path}`}
            icon={Trash2}
            kind="icon"
            onClick={() => setDraft(Object.fromEntries(Object.entries(all).filter(([name]) => name !== path)))}
          />
        )}
      </div>
      <Editor
        key={path}
        label={path}
        text={all[path] ?? ""}
        language={languageOf(path)}
        onChange={editable ? (text) => setDraft({ ...all, [path]: text }) : undefined}
      />
      {base !== current && (
        <Conflict
          happened="Someone saved this block"
          before={base}
          after={current}
          keep={() => keepDraft({ files: all, base: current })}
        />
      )}
      {editable && (
        <SaveBar
          create={!block && "Create block"}
          edited={Boolean(draft)}
          blocked={base !== current}
          drop={() => keepDraft(undefined)}
          save={save}
        />
      )}
    </div>
  );
}
