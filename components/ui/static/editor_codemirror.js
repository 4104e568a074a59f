// CodeMirror, configured for Python. The server provides its packages: see browser_python/.

const importScript = await window.workshop.importer;
const { INDENT, getNextLineIndent } = await importScript("editor_textarea");

const KEY_HINT_PIXELS = 24; // style.css shows the hint over the bottom of the editor
// Each pair of colors is for the light and the dark theme.
const SYNTAX_COLORS = {
  keyword: "light-dark(#7a24b8, #d9a6ff)",
  string: "light-dark(#0b6330, #8fdca4)",
  number: "light-dark(#9a3f00, #ffb877)",
  definition: "light-dark(#124fb3, #8fbcff)",
  comment: "light-dark(#565b70, #b4b9cf)",
};
const THEME = {
  "&": { flexGrow: 1, borderRadius: "inherit", overflow: "hidden", font: "var(--editor-font)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "inherit", flexGrow: 1, minHeight: 0 },
  ".cm-content, .cm-gutter": { minHeight: "max(100%, 9rem)" },
  ".cm-content": { padding: "0.5rem 0 1.25rem", caretColor: "currentColor !important" },
  ".cm-line": { padding: "0 0.25rem" },
  ".cm-gutters": {
    background: "var(--secondaryBackgroundColor)",
    color: SYNTAX_COLORS.comment,
    border: "none",
  },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.3rem", padding: "0 0.4rem 0 0" },
  ".cm-error-line": { background: "#f003", boxShadow: "inset 3px 0 #e33" },
  ".cm-searchMatch": { background: "#fc05" },
  ".cm-searchMatch-selected": { background: "#f808" },
  ".cm-panels": { background: "var(--backgroundColor)", color: "inherit", zIndex: 1 },
  ".cm-textfield, .cm-button, .cm-panel.cm-search label": { fontSize: "0.8125rem" },
  ".cm-textfield, .cm-button, .cm-button:active": {
    background: "var(--secondaryBackgroundColor)",
    color: "inherit",
    border: "1px solid var(--borderColor)",
    borderRadius: "0.25rem",
  },
};
const PACKAGE_NAMES = {
  state: "@codemirror/state",
  view: "@codemirror/view",
  language: "@codemirror/language",
  commands: "@codemirror/commands",
  search: "@codemirror/search",
  python: "@codemirror/lang-python",
  highlight: "@lezer/highlight",
};

let packagesPromise;

// Resolves to a function that creates an editor, or to null if the packages cannot be loaded. After
// a failure, the next call tries again.
export async function loadCodeMirror(modulesUrl) {
  try {
    const packages = await (packagesPromise ??= importPackages(modulesUrl));
    return ({ onEdit }) => new CodeMirrorEditor(packages, onEdit);
  } catch (error) {
    packagesPromise = null;
    console.warn("CodeMirror could not be loaded, so the editor stays a text area.", error);
    return null;
  }
}

async function importPackages(modulesUrl) {
  const importModule = await (await importScript("npm_modules")).default(modulesUrl);
  const importEntry = async ([key, name]) => [key, await importModule(name)];
  return Object.fromEntries(await Promise.all(Object.entries(PACKAGE_NAMES).map(importEntry)));
}

class CodeMirrorEditor {
  states = new Map(); // the selection and the undo history of each document that is not shown
  document = null;
  textarea = null;
  scrollTop = 0;

  constructor(packages, onEdit) {
    const { state, view } = (this.packages = packages);
    this.errorLineEffect = state.StateEffect.define();
    this.extensions = [
      createExtensions(packages),
      createErrorLineField(packages, this.errorLineEffect),
      view.EditorView.updateListener.of((update) => {
        const isRemote = update.transactions.some((t) => t.annotation(state.Transaction.remote));
        if (update.docChanged && !isRemote) onEdit(update.state.doc.toString());
      }),
      view.EditorView.contentAttributes.of(() => ({
        "aria-label": this.textarea?.getAttribute("aria-label") ?? "",
      })),
    ];
    this.view = new view.EditorView();
    const { scrollDOM } = this.view;
    scrollDOM.addEventListener("scroll", () => (this.scrollTop = scrollDOM.scrollTop));
  }

  // Moves the editor over `textarea`, which style.css then hides.
  cover(textarea, takesFocus) {
    this.textarea = textarea;
    textarea.after(this.view.dom);
    this.view.update([]); // reads the label
    this.view.scrollDOM.scrollTop = this.scrollTop;
    if (takesFocus) this.focus();
    textarea.tabIndex = -1;
    textarea.setAttribute("aria-hidden", "true");
  }

  // Shows the text of `editorDocument`. A change of the text is one step in the undo history.
  show(editorDocument) {
    const { view, packages } = this;
    if (editorDocument !== this.document) {
      this.states.set(this.document, view.state);
      this.document = editorDocument;
      const config = { doc: editorDocument.text, extensions: this.extensions };
      view.setState(this.states.get(editorDocument) ?? packages.state.EditorState.create(config));
      view.scrollDOM.scrollTop = 0;
    }
    const oldText = view.state.doc.toString();
    if (oldText === editorDocument.text) return;
    view.dispatch({
      changes: findChange(oldText, editorDocument.text),
      annotations: [
        packages.state.Transaction.remote.of(true),
        packages.commands.isolateHistory.of("full"),
      ],
    });
  }

  select(anchor, head) {
    const { length } = this.view.state.doc;
    this.view.dispatch({
      selection: { anchor: Math.min(anchor, length), head: Math.min(head, length) },
    });
  }

  focus() {
    this.view.focus();
  }

  // Handles a key that was pressed in the hidden text area, which only a script can focus.
  takeOverKey(event) {
    const { selectionStart, selectionEnd, value } = this.textarea;
    if (selectionStart === 0 && selectionEnd === value.length) this.select(0, value.length);
    this.focus();
    if (this.packages.view.runScopeHandlers(this.view, event, "editor")) event.preventDefault();
  }

  // Returns whether the search panel was open.
  closeSearch() {
    const wasOpen = this.packages.search.closeSearchPanel(this.view);
    if (wasOpen) this.focus();
    return wasOpen;
  }

  markErrorLine(line) {
    this.view.dispatch({ effects: this.errorLineEffect.of(line) });
  }

  // Scrolls only the editor. CodeMirror's `scrollIntoView` would also scroll the page.
  scrollToLine(line) {
    const { scrollDOM, state } = this.view;
    const { top, bottom } = this.view.lineBlockAt(getLine(state, line).from);
    if (top < scrollDOM.scrollTop || bottom > scrollDOM.scrollTop + scrollDOM.clientHeight) {
      scrollDOM.scrollTop = top - scrollDOM.clientHeight / 2;
    }
  }
}

// Python reports an unexpected end of file on the line after the last.
const getLine = (state, number) => state.doc.line(Math.min(number, state.doc.lines));

function createExtensions(packages) {
  const { view, language, commands, search } = packages;
  const { tags } = packages.highlight;
  const highlightStyle = language.HighlightStyle.define([
    { tag: [tags.keyword, tags.meta], color: SYNTAX_COLORS.keyword },
    { tag: tags.string, color: SYNTAX_COLORS.string },
    { tag: [tags.number, tags.bool, tags.null, tags.escape], color: SYNTAX_COLORS.number },
    { tag: [tags.function(tags.variableName), tags.className], color: SYNTAX_COLORS.definition },
    { tag: tags.comment, color: SYNTAX_COLORS.comment },
  ]);
  const runTab = (editor) =>
    editor.state.selection.main.empty ? insertIndent(editor) : commands.indentMore(editor);
  return [
    packages.python.python(),
    language.syntaxHighlighting(highlightStyle),
    language.indentUnit.of(INDENT),
    language.indentOnInput(),
    language.bracketMatching(),
    view.lineNumbers(),
    view.highlightSpecialChars(),
    view.EditorView.theme(THEME),
    view.EditorView.scrollMargins.of(() => ({ bottom: KEY_HINT_PIXELS })),
    commands.history(),
    search.search({ top: true }),
    view.keymap.of([
      { key: "Tab", run: runTab, shift: commands.indentLess },
      { key: "Enter", run: insertNewline, shift: insertNewline },
      ...commands.defaultKeymap,
      ...commands.historyKeymap,
      ...search.searchKeymap,
    ]),
  ];
}

function createErrorLineField({ state, view }, errorLineEffect) {
  const { Decoration, EditorView } = view;
  const decoration = Decoration.line({ class: "cm-error-line" });
  return state.StateField.define({
    create: () => Decoration.none,
    update(decorations, transaction) {
      const effect = transaction.effects.find((each) => each.is(errorLineEffect));
      if (!effect) return decorations.map(transaction.changes);
      if (!effect.value) return Decoration.none;
      return Decoration.set(decoration.range(getLine(transaction.state, effect.value).from));
    },
    provide: (field) => EditorView.decorations.from(field),
  });
}

function getTextBeforeCaret({ state }) {
  const { from } = state.selection.main;
  return state.sliceDoc(state.doc.lineAt(from).from, from);
}

function insertText(editor, text) {
  editor.dispatch(editor.state.replaceSelection(text), { scrollIntoView: true, userEvent: "input" });
  return true;
}

function insertIndent(editor) {
  return insertText(editor, INDENT.slice(getTextBeforeCaret(editor).length % INDENT.length));
}

// Indents as the text area does, so that Enter behaves the same before CodeMirror has loaded.
function insertNewline(editor) {
  return insertText(editor, `\n${getNextLineIndent(getTextBeforeCaret(editor))}`);
}

// Returns the smallest single change from `oldText` to `newText`, so that the caret moves least.
function findChange(oldText, newText) {
  const maxLength = Math.min(oldText.length, newText.length);
  let from = 0;
  while (from < maxLength && oldText[from] === newText[from]) from++;
  let suffixLength = 0;
  const matchesNext = () => oldText.at(-suffixLength - 1) === newText.at(-suffixLength - 1);
  while (from + suffixLength < maxLength && matchesNext()) suffixLength++;
  const insert = newText.slice(from, newText.length - suffixLength);
  return { from, to: oldText.length - suffixLength, insert };
}
