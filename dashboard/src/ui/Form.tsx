import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { useId, useState } from "preact/hooks";
import { useAction } from "./action";
import { ErrorNotice } from "./States";

/** By field name. A field that was left empty is absent. */
export type Values = Partial<Record<string, string>>;

interface FormProps {
  submit: string;
  danger?: boolean;
  action: (values: Values, form: FormData) => Promise<unknown>;
  /** Of the dialog that holds the form: called on success, and by Cancel. */
  close?: () => void;
  children?: ComponentChildren;
}

export function Form({ submit, danger, action, close, children }: FormProps) {
  const [error, setError] = useState<Error>();
  const { busy, run } = useAction(setError);
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        setError(undefined);
        run(async () => {
          const said = await action(Object.fromEntries([...form].filter(([, value]) => value)) as Values, form);
          close?.();
          return said;
        });
      }}
    >
      {children}
      {error && <ErrorNotice error={error} />}
      <div class="row end">
        {close && (
          <button type="button" class="button" onClick={close}>
            Cancel
          </button>
        )}
        <button type="submit" class={danger ? "button danger" : "button primary"} aria-busy={busy} aria-disabled={busy}>
          {submit}
        </button>
      </div>
    </form>
  );
}

interface FieldProps extends Pick<InputHTMLAttributes, "placeholder" | "required" | "autofocus" | "step"> {
  label: string;
  name: string;
  hint?: ComponentChildren;
  initial?: string;
  type?: "text" | "password" | "number" | "datetime-local";
  /** The id of its `Suggestions`. */
  list?: string;
  /** Makes it a box of this many lines. */
  rows?: number;
  /** Makes it a choice: labels by value. */
  choices?: Record<string, string>;
  onChange?: (value: string) => void;
}

export function Field({ label, hint, initial, type = "text", rows, choices, onChange, ...rest }: FieldProps) {
  const id = useId();
  const shared = {
    ...rest,
    id,
    "aria-describedby": hint ? `${id}-hint` : undefined,
    onInput: (event: Event) => onChange?.((event.currentTarget as HTMLInputElement).value),
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {choices ? (
        <select {...shared}>
          {Object.entries(choices).map(([value, text]) => (
            <option key={value} value={value} selected={value === initial}>
              {text}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...shared} rows={rows} spellcheck={false} defaultValue={initial} />
      ) : (
        <input {...shared} type={type as "text"} autocomplete="off" spellcheck={false} defaultValue={initial} />
      )}
      {hint && (
        <p id={`${id}-hint`} class="hint">
          {hint}
        </p>
      )}
    </div>
  );
}
