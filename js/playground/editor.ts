// An editor, with marks in its text and a list that leads to them.

import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, lineNumbers } from "@codemirror/view";
import { minimalSetup } from "codemirror";

const SEVERITIES = { problem: "error", warning: "warning", change: "info", evidence: "hint" } as const;
const MOST_MARKS = 500;

export interface Note {
  kind: keyof typeof SEVERITIES;
  text: string;
  /** Absent if it has no place. */
  range?: { from: number; to: number } | undefined;
  onChoose?: () => void;
}

export function element<E extends HTMLElement>(id: string): E {
  return document.getElementById(id) as E;
}

export class Editor {
  readonly #view: EditorView;
  readonly #extensions: Extension;

  /** Without `onChange`, it is read-only. */
  constructor(id: string, label: string, more: Extension, onChange?: () => void) {
    this.#extensions = [
      minimalSetup,
      lineNumbers(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorState.readOnly.of(!onChange),
      EditorView.updateListener.of((update) => update.docChanged && onChange?.()),
      more,
    ];
    this.#view = new EditorView({ parent: element(id), extensions: this.#extensions });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** As an edit, which can be undone. */
  set text(insert: string) {
    if (insert !== this.text) this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert } });
  }

  /** Starts afresh, with nothing to undo. */
  load(doc: string): void {
    this.#view.setState(EditorState.create({ doc, extensions: this.#extensions }));
  }

  line(number: number): { from: number; to: number } {
    const { doc } = this.#view.state;
    const { from, to } = doc.line(Math.min(number, doc.lines));
    return { from, to };
  }

  /** Marks the notes in the text, and lists them in the element `list`. */
  annotate(all: Note[], list: string): void {
    const worstFirst = Object.keys(SEVERITIES).flatMap((kind) => all.filter((note) => note.kind === kind));
    const [notes, next] = [worstFirst.slice(0, MOST_MARKS), worstFirst[MOST_MARKS]];
    if (next) notes.push({ kind: next.kind, text: `and ${all.length - notes.length} more` });
    const diagnostics = notes.flatMap(({ kind, text, range }): Diagnostic[] =>
      range ? [{ ...range, severity: SEVERITIES[kind], markClass: kind, message: text }] : [],
    );
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
    element(list).replaceChildren(...notes.map((note) => this.#item(note)));
  }

  #item({ kind, text, range, onChoose }: Note): HTMLElement {
    const [item, button, badge] = [
      document.createElement("li"),
      document.createElement("button"),
      document.createElement("span"),
    ];
    badge.className = badge.textContent = kind;
    button.append(badge, " ", text);
    button.addEventListener("click", () => {
      if (range && range.to <= this.#view.state.doc.length) {
        this.#view.dispatch({ selection: { anchor: range.from, head: range.to }, scrollIntoView: true });
        this.#view.focus();
      }
      onChoose?.();
    });
    item.append(button);
    return item;
  }
}
