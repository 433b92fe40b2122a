import type { CompletionContext } from "@codemirror/autocomplete";
import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { answer, api, asYaml, problemOf, type Schema, workspace } from "../../api/client";
import { useMe } from "../../api/me";
import { remember, useGet } from "../../api/queries";
import { Conflict } from "../../editor/Conflict";
import { completeFrom, type JsonSchema } from "../../editor/complete";
import { useDraft } from "../../editor/draft";
import { Editor } from "../../editor/Editor";
import { go, link, param } from "../../lib/route";
import { ActionButton, Button } from "../../ui/Button";
import { Faults, Notice } from "../../ui/States";
import { useCatalog } from "../events/catalog";
import { useCanChange } from "./parts";
import { Trial } from "./Trial";

/** An edit, and the stored hook that it started from. */
interface Draft {
  text: string;
  base?: Pick<Schema["StoredHook"], "revision" | "yaml">;
}

interface Props {
  /** Absent for a new hook. */
  hook?: Schema["StoredHook"];
  initial: string;
  aside?: ComponentChildren;
}

interface Checked {
  text: string;
  hook?: Schema["Hook"];
  faults?: Schema["FieldError"][];
  warnings?: Schema["FieldError"][];
}

async function check(text: string): Promise<Checked> {
  try {
    return { text, ...(await answer(api.POST("/v1/hooks/validate", asYaml(text)))) };
  } catch (error) {
    const problem = problemOf(error);
    if (!problem) throw error;
    return { text, faults: problem.errors ?? [{ pointer: "", message: problem.detail }] };
  }
}

/** The server's verdict on the text, asked for at each pause in typing. */
function useChecked(text: string, enabled: boolean) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 300);
    return () => clearTimeout(timer);
  }, [text]);
  const queryKey = [workspace.value, "check", settled];
  return useQuery({
    queryKey,
    queryFn: () => check(settled),
    enabled,
    staleTime: "static",
    placeholderData: keepPreviousData,
  }).data;
}

function useCompletion() {
  const schema = useGet("/hook.schema.json", undefined, { pace: "still" }).data as JsonSchema | undefined;
  const types = useCatalog().map(({ type, description }) => ({ label: type, info: description }));
  const latest = useRef({ schema, types });
  latest.current = { schema, types };
  return (context: CompletionContext) =>
    completeFrom(context, latest.current.schema ?? {}, { "when.type": latest.current.types });
}

export function HookEditor({ hook, initial, aside }: Props) {
  const me = useMe();
  const editable = useCanChange(hook) && (!hook || hook.source === "api");
  const [draft, setDraft] = useDraft<Draft>(param("template") ?? param("event"));
  const text = draft?.text ?? initial;
  const base = draft?.base ?? hook;
  const checked = useChecked(text, editable);
  const complete = useCompletion();
  const conflict = hook && base && base.revision !== hook.revision;

  async function save() {
    const { headers, ...document } = asYaml(text);
    const saved = await answer(
      hook
        ? api.PUT("/v1/hooks/{name}", {
            ...document,
            params: { path: { name: hook.name }, query: { workspace: hook.workspace } },
            headers: { ...headers, "If-Match": `"${base?.revision}"` },
          })
        : api.POST("/v1/hooks", asYaml(text)),
    );
    if (hook) remember("/v1/hooks/{name}", { path: { name: hook.name } }, saved);
    setDraft(undefined);
    if (!hook) go(link("hooks", saved.name));
    return `Saved ${saved.name}. It is in force now.`;
  }

  return (
    <div class="columns">
      <div class="stack">
        {me.isAdmin && hook && hook.source !== "api" && (
          <Notice tone="plain">
            {hook.file ? `This hook is edited in its file, ${hook.file}.` : "This hook is built in."} Here you can
            switch it on or off.
          </Notice>
        )}
        <Editor
          label="The hook, as YAML"
          text={text}
          onChange={editable ? (text) => setDraft(text === initial ? undefined : { text, base }) : undefined}
          complete={complete}
          faults={checked?.faults}
          warnings={checked?.warnings}
        />
        {conflict && (
          <Conflict
            happened={`${hook.updatedBy} saved revision ${hook.revision}`}
            before={base.yaml}
            after={hook.yaml}
            keep={() => setDraft({ text, base: hook })}
          />
        )}
        {checked?.faults && (
          <Notice tone="bad">
            <Faults faults={checked.faults} />
          </Notice>
        )}
        {Boolean(checked?.warnings?.length) && (
          <Notice tone="warn">
            <Faults faults={checked?.warnings ?? []} />
          </Notice>
        )}
        {editable && (
          <div class="row">
            <span class="grow hint">Ctrl Space suggests keys and values.</span>
            {draft && <Button label="Discard changes" onClick={() => setDraft(undefined)} />}
            <ActionButton
              label={hook ? "Save" : "Create hook"}
              kind="primary"
              disabled={Boolean(conflict || (hook && !draft))}
              action={save}
            />
          </div>
        )}
      </div>
      <div class="stack">
        {aside}
        {me.canSend && hook?.source !== "native" && <Trial text={text} hook={editable ? checked?.hook : hook} />}
      </div>
    </div>
  );
}
