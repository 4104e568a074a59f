// The browser's side of ui/widgets/code_editor.py. Streamlit has no code editor.
//
// Each editor is an `st.text_area`, and its text reaches the server as any widget's value does.
// When CodeMirror has loaded, it covers the text area and copies each edit into it.

const importScript = await window.workshop.importer;
const [{ getDocument }, plain, { loadCodeMirror }] = await Promise.all(
  ["editor_document", "editor_textarea", "editor_codemirror"].map(importScript),
);

const COMMIT_DELAY_MS = 1500;
const FOCUSABLE = "a[href], button, input, textarea, summary, [tabindex]";
const editors = new Map(); // by widget key; an editor outlives reruns and page switches

class Editor {
  textarea = null;
  document = null;
  codeMirror = null;
  pendingData = null; // from the server, until its text area has been rendered
  isPaired = false; // whether the server saves the value of `textarea` as `document`
  isCarriedOver = false; // whether `textarea` was given the text of the one that it replaced
  hasFocus = false;
  errorLine = null;
  commitTimer = null;

  constructor(key) {
    this.key = key;
  }

  get root() {
    return this.textarea?.parentElement;
  }

  // Follows the text area, which Streamlit replaces whenever the server changes its value. The new
  // element and the data that describes it arrive separately, in either order.
  sync({ force = false } = {}) {
    if (this.textarea?.isConnected && !this.pendingData) return;
    const textarea = document.querySelector(`.st-key-${this.key} textarea`);
    if (!textarea || document.documentElement.dataset.savedWork === "restoring") return;
    if (textarea !== this.textarea) this.attach(textarea);
    const data = this.pendingData;
    const isFocused = document.activeElement === textarea;
    if (data && (force || this.isPaired || isFocused || textarea.value === data.code)) {
      this.receive(data);
    }
  }

  attach(textarea) {
    const previous = this.textarea;
    const restoresFocus = this.hasFocus && document.activeElement === document.body;
    this.textarea = textarea;
    this.isPaired = false;
    this.isCarriedOver = restoresFocus && !this.codeMirror;
    plain.prepare(textarea);
    this.codeMirror?.cover(textarea, restoresFocus);
    if (this.isCarriedOver) {
      plain.setValue(textarea, previous.value);
      textarea.focus({ preventScroll: true });
      textarea.setSelectionRange(previous.selectionStart, previous.selectionEnd);
    }
  }

  receive(data) {
    const { textarea } = this;
    const wasTypedIn = !this.isPaired && !this.isCarriedOver && document.activeElement === textarea;
    this.pendingData = null;
    this.isPaired = true;
    this.document = getDocument(data.documentId);
    this.document.receive(data);
    if (wasTypedIn && textarea.value !== data.code) this.document.edit(textarea.value);
    plain.setValue(textarea, this.document.text);
    plain.setHeight(textarea, data.height);
    this.codeMirror?.show(this.document);
    if (this.document.isDirty) this.commitTimer ??= setTimeout(() => this.commit());
    else this.renderErrorLine();
    if (data.modulesUrl && !this.codeMirror) this.upgrade(data.modulesUrl);
  }

  async upgrade(modulesUrl) {
    const createCodeMirror = await loadCodeMirror(modulesUrl);
    await plain.waitForCompositionEnd();
    if (!createCodeMirror || this.codeMirror) return;
    const { textarea } = this;
    this.codeMirror = createCodeMirror({ onEdit: (text) => this.edit(text) });
    this.codeMirror.show(this.document);
    this.codeMirror.select(textarea.selectionStart, textarea.selectionEnd);
    this.codeMirror.cover(textarea, document.activeElement === textarea);
    this.renderErrorLine();
  }

  edit(text) {
    this.document.edit(text);
    if (this.isPaired) plain.setValue(this.textarea, text);
    clearTimeout(this.commitTimer);
    this.commitTimer = setTimeout(() => this.commit(), COMMIT_DELAY_MS);
  }

  // Sends the text to the server. If that is not possible yet, `receive` does it later.
  commit() {
    this.sync({ force: true });
    clearTimeout(this.commitTimer);
    this.commitTimer = null;
    if (!this.isPaired || !this.textarea.isConnected) return;
    this.document.recordVersion(this.document.text);
    plain.commitValue(this.textarea);
  }

  markErrorLine(line) {
    const isNew = line !== this.errorLine;
    this.errorLine = line;
    if (!this.textarea) return;
    this.renderErrorLine();
    if (line && isNew && !this.document?.isDirty) {
      if (this.codeMirror) this.codeMirror.scrollToLine(line);
      else plain.scrollToLine(this.textarea, line);
    }
  }

  renderErrorLine() {
    plain.markErrorLine(this.textarea, this.errorLine);
    this.codeMirror?.markErrorLine(this.errorLine);
  }

  // Moves the focus to the next control, because Tab indents.
  leave() {
    const isAfterEditor = (element) =>
      this.root.compareDocumentPosition(element) === Node.DOCUMENT_POSITION_FOLLOWING;
    document.activeElement.blur();
    for (const element of [...document.querySelectorAll(FOCUSABLE)].filter(isAfterEditor)) {
      if (element.tabIndex >= 0) element.focus();
      if (document.activeElement === element) return;
    }
  }

  handleInput({ target }) {
    const isOwnChange = plain.isSettingValue();
    if (target !== this.textarea || isOwnChange || !(this.isPaired || this.isCarriedOver)) return;
    this.edit(target.value);
    this.codeMirror?.show(this.document);
    this.codeMirror?.select(target.selectionStart, target.selectionEnd);
  }

  handleKeyDown(event) {
    if (!event.isTrusted || event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      this.commit();
      // After React has passed the text to Streamlit, so that this rerun includes it.
      if (!event.repeat) setTimeout(() => this.notifyApplied());
    } else if (event.key === "Escape") {
      if (!this.codeMirror?.closeSearch()) this.leave();
    } else {
      if (event.target !== this.textarea) return;
      if (this.codeMirror) this.codeMirror.takeOverKey(event);
      else plain.handleIndentKey(event);
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  handleMouseDown(event) {
    if (event.target !== this.textarea || !this.codeMirror) return;
    event.preventDefault();
    this.codeMirror.focus();
  }

  // A click on a button moves the focus first, so the click's rerun has the new text.
  handleFocusOut({ relatedTarget }) {
    if (this.root.contains(relatedTarget)) return;
    if (this.commitTimer) this.commit();
    // Later, because a browser may also fire this event when Streamlit removes the text area.
    setTimeout(() => (this.hasFocus = this.root.contains(document.activeElement)));
  }
}

function listen(type, handle) {
  const dispatch = (event) => {
    for (const editor of editors.values()) {
      if (event.target instanceof Node && editor.root?.contains(event.target)) handle(editor, event);
    }
  };
  window.addEventListener(type, dispatch, true);
}

listen("input", (editor, event) => editor.handleInput(event));
listen("keydown", (editor, event) => editor.handleKeyDown(event));
listen("mousedown", (editor, event) => editor.handleMouseDown(event));
listen("focusin", (editor) => (editor.hasFocus = true));
listen("focusout", (editor, event) => editor.handleFocusOut(event));
new MutationObserver(() => editors.forEach((editor) => editor.sync())).observe(
  document.documentElement,
  { subtree: true, childList: true, attributeFilter: ["data-saved-work"] },
);

// `data` is from `render_code_editor`, or from `mark_error_line` if it has `errorLine`.
export default function ({ data, setTriggerValue }) {
  if (!editors.has(data.key)) editors.set(data.key, new Editor(data.key));
  const editor = editors.get(data.key);
  if ("errorLine" in data) {
    editor.markErrorLine(data.errorLine);
  } else {
    editor.notifyApplied = () => setTriggerValue("apply", true);
    editor.pendingData = { ...data, code: data.code.replace(/\r\n?/g, "\n") }; // as in a text area
    editor.sync();
  }
}
