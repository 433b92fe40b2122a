// Edits something that the API holds as JSON, such as an agent or a pipeline, as YAML.

import type { CompletionContext } from "@codemirror/autocomplete";
import { useQuery } from "@tanstack/preact-query";
import { useMemo, useRef, useState } from "preact/hooks";
import { isNode, LineCounter, parseDocument, stringify } from "yaml";
import { answer, api, problemOf, type Schema } from "../api/client";
import { useMe } from "../api/me";
import { Faults, Notice } from "../ui/States";
import { Conflict } from "./Conflict";
import { completeFrom } from "./complete";
import { useDraft } from "./draft";
import { Editor } from "./Editor";
import { SaveBar } from "./SaveBar";

/** Leaves out the keys that say nothing. An empty `args` does say something: that no shell is involved. */
export function withoutBlanks(object: object) {
  const isBlank = (value: unknown) =>
    value == null || value === "" || (typeof value === "object" && !Object.keys(value).length);
  return Object.fromEntries(
    Object.entries(object).filter(([key, value]) => (key === "args" ? value : !isBlank(value))),
  );
}

function read(text: string) {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, intAsBigInt: true });
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  /** The line of the value at this path, or of the nearest one around it. */
  function lineOf(path: string[]): number | undefined {
    if (!path.length) return undefined;
    const node = document.getIn(path, true);
    return isNode(node) ? lineAt(node.range?.[0]) : lineOf(path.slice(0, -1));
  }
  return {
    document,
    faults: document.errors.slice(0, 1).map(({ message, pos }) => ({ pointer: "", message, line: lineAt(pos[0]) })),
    place: (fault: Schema["FieldError"]) => ({ ...fault, line: lineOf(fault.pointer.split("/").slice(1)) }),
  };
}

function useCompletion(schema: keyof Schema) {
  const latest = useRef<object>(undefined);
  latest.current = useQuery({
    queryKey: ["openapi"],
    queryFn: () => answer<object>(api.GET("/openapi.json" as never, {} as never)),
    staleTime: "static",
    gcTime: Infinity,
  }).data;
  return (context: CompletionContext) =>
    completeFrom(context, { ...latest.current, $ref: `#/components/schemas/${schema}` });
}

interface Props<S extends keyof Schema> {
  /** Such as "agent". */
  what: string;
  schema: S;
  /** Absent for a new one. */
  stored?: object;
  /** The file that declares it, and is the only place to change it. */
  file?: string | null;
  starter?: string;
  save: (value: Schema[S]) => Promise<unknown>;
}

export function Definition<S extends keyof Schema>({ what, schema, stored, file, starter = "", save }: Props<S>) {
  const editable = useMe().isAdmin && !file;
  const current = stored ? stringify(stored, { lineWidth: 0 }) : starter;
  const [draft, setDraft] = useDraft<{ text: string; base: string }>();
  const { text, base } = draft ?? { text: current, base: current };
  const parsed = useMemo(() => read(text), [text]);
  const [refused, setRefused] = useState<{ text: string; faults: Schema["FieldError"][] }>();
  const faults = refused?.text === text ? refused.faults : parsed.faults;
  const complete = useCompletion(schema);

  return (
    <div class="stack">
      {file && (
        <Notice tone="plain">
          This {what} is edited in its file, <code>{file}</code>.
        </Notice>
      )}
      <Editor
        key={editable}
        label={`The ${what}, as YAML`}
        text={text}
        onChange={editable ? (text) => setDraft(text === current ? undefined : { text, base }) : undefined}
        complete={complete}
        faults={faults}
      />
      {base !== current && (
        <Conflict
          happened={`Someone saved this ${what}`}
          before={base}
          after={current}
          keep={() => setDraft({ text, base: current })}
        />
      )}
      {parsed.faults.length > 0 && (
        <Notice tone="bad">
          <Faults faults={parsed.faults} />
        </Notice>
      )}
      {editable && (
        <SaveBar
          create={!stored && `Create ${what}`}
          edited={Boolean(draft)}
          blocked={base !== current || parsed.faults.length > 0}
          drop={() => setDraft(undefined)}
          save={() =>
            save(parsed.document.toJS()).catch((error) => {
              setRefused({ text, faults: problemOf(error)?.errors?.map(parsed.place) ?? [] });
              throw error;
            })
          }
        />
      )}
    </div>
  );
}
