import { autocompletion, type CompletionSource, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Schema } from "../api/client";
import { codePoint } from "../lib/invisible";
import { look } from "./look";

/** Only `text`, `onChange`, `faults` and `warnings` may change. For the others, give it a new `key`. */
interface Props {
  label: string;
  text: string;
  /** Without it the text cannot be edited. */
  onChange?: (text: string) => void;
  language?: Extension;
  complete?: CompletionSource;
  faults?: Schema["FieldError"][];
  warnings?: Schema["FieldError"][];
}

function mark(doc: Text, severity: Diagnostic["severity"], faults: Schema["FieldError"][] = []) {
  return faults.map(({ line: number, message }): Diagnostic => {
    const line = doc.line(Math.max(1, Math.min(number ?? 1, doc.lines)));
    return { from: line.to - line.text.trimStart().length, to: line.to, severity, message };
  });
}

/** Left to itself, Chromium types over coloured text with inline styles, which the content security policy refuses. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.selection.main.empty || view.state.readOnly) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

const showInvisible = highlightSpecialChars({
  addSpecialChars: /(?!\u200d|\ufe0f)\p{Default_Ignorable_Code_Point}/u,
  render: (code) =>
    Object.assign(document.createElement("span"), { className: "cm-specialChar", textContent: codePoint(code) }),
});

export function Editor({ label, text, onChange, language = yaml(), complete, faults, warnings }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const changed = useRef(onChange);
  changed.current = onChange;

  useLayoutEffect(() => {
    // In a shadow root CodeMirror styles itself without a <style> element, which the content security policy refuses.
    const root = host.current?.attachShadow({ mode: "open" });
    const editor = new EditorView({
      root,
      parent: root,
      doc: text,
      extensions: [
        look,
        language,
        lineNumbers(),
        showInvisible,
        history(),
        indentOnInput(),
        bracketMatching(),
        closeBrackets(),
        autocompletion({ override: complete && [complete], icons: false }),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorState.readOnly.of(!onChange),
        EditorView.lineWrapping,
        typeOverSelection,
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of((update) => {
          const typed = update.transactions.some((one) => one.docChanged && !one.isUserEvent("outside"));
          if (typed) changed.current?.(update.state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (state && !state.doc.eq(state.toText(text))) {
      view.current?.dispatch({ changes: { from: 0, to: state.doc.length, insert: text }, userEvent: "outside" });
    }
  }, [text]);

  useEffect(() => {
    const state = view.current?.state;
    if (state)
      view.current?.dispatch(
        setDiagnostics(state, [...mark(state.doc, "error", faults), ...mark(state.doc, "warning", warnings)]),
      );
  }, [faults, warnings]);

  return <div ref={host} class="editor" />;
}
