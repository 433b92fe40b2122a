import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

// CodeMirror's own marks are `data:` images, which the content security policy refuses.
const underline = (colour: string) => ({
  backgroundImage: "none !important",
  textDecoration: `underline wavy var(${colour})`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

export const look = [
  EditorView.theme({
    "&": { fontSize: "0.8125rem" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
    ".cm-content, .cm-gutter": { minHeight: "18rem" },
    ".cm-content": { padding: "0.625rem 0", caretColor: "var(--text)" },
    ".cm-gutters": { border: "none", background: "var(--sunken)", color: "var(--muted)" },
    ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.5rem", padding: "0 0.625rem" },
    ".cm-line": { padding: "0 0.75rem" },
    ".cm-specialChar": { color: "var(--bad)" },
    ".cm-lintRange-error": underline("--bad"),
    ".cm-lintRange-warning": underline("--warn"),
    ".cm-tooltip": {
      border: "1px solid var(--line-strong)",
      borderRadius: "6px",
      background: "var(--surface)",
      boxShadow: "var(--shadow)",
    },
    ".cm-tooltip.cm-tooltip-autocomplete > ul": { padding: "4px", fontFamily: "var(--mono)" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px", borderRadius: "4px" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
      background: "var(--accent-soft)",
      color: "var(--text)",
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.definition(tags.propertyName), tags.function(tags.variableName)], color: "var(--accent)" },
      { tag: tags.string, color: "var(--good)" },
      { tag: [tags.keyword, tags.number, tags.bool], color: "var(--violet)" },
      { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
    ]),
  ),
];
