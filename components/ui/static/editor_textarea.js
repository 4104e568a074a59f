// Operations on the `st.text_area` of an editor. Until CodeMirror has loaded, the learner types in
// it, so it has indentation keys too. style.css renders its line numbers and its error line.

export const INDENT = "    ";
const MAX_LINE_COUNT = 2000;
const LINE_NUMBERS = Array.from({ length: MAX_LINE_COUNT }, (_, index) => index + 1).join("\n");
// React replaces the element's own setter, and ignores a change that was made through it.
const setNativeValue = Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set;

let isInSetValue = false;
let composition = null; // resolves when the input method has finished its current text

window.addEventListener("compositionstart", () => (composition = Promise.withResolvers()), true);
window.addEventListener("compositionend", () => setTimeout(composition?.resolve), true);

export const waitForCompositionEnd = () => composition?.promise;
export const isSettingValue = () => isInSetValue;
const getScroller = (textarea) => textarea.closest('[data-testid="stTextArea"]');

export function prepare(textarea) {
  textarea.spellcheck = false;
  textarea.setAttribute("autocapitalize", "off");
  textarea.setAttribute("autocorrect", "off");
  textarea.parentElement.dataset.lineNumbers = LINE_NUMBERS;
}

// Changes the widget's text without sending it to the server.
export function setValue(textarea, text) {
  if (textarea.value === text) return;
  const { selectionStart, selectionEnd } = textarea;
  isInSetValue = true;
  setNativeValue.call(textarea, text);
  textarea.dispatchEvent(new Event("input", { bubbles: true }));
  isInSetValue = false;
  if (document.activeElement === textarea) textarea.setSelectionRange(selectionStart, selectionEnd);
}

// Makes Streamlit send the widget's text to the server, if it has changed.
export function commitValue(textarea) {
  const keys = { key: "Enter", ctrlKey: true, metaKey: true, bubbles: true };
  textarea.dispatchEvent(new KeyboardEvent("keydown", keys));
}

// `height` is a number of pixels, or "content".
export function setHeight(textarea, height) {
  const value = height === "content" ? "auto" : `${height}px`;
  getScroller(textarea).style.setProperty("--default-height", value);
}

export function markErrorLine(textarea, line) {
  textarea.style.setProperty("--error-line", line);
}

export function scrollToLine(textarea, line) {
  const scroller = getScroller(textarea);
  const lineHeight = parseFloat(getComputedStyle(textarea).lineHeight);
  scroller?.scrollTo({ top: line * lineHeight - scroller.clientHeight / 2 });
}

// Unlike an assignment to `value`, this notifies Streamlit and can be undone.
function replaceRange(textarea, start, end, text) {
  textarea.setSelectionRange(start, end);
  document.execCommand(text ? "insertText" : "delete", false, text);
}

// Indents or dedents every line that the selection touches.
function shiftLines(textarea, lineStart, isDedent) {
  const { value, selectionStart, selectionEnd } = textarea;
  const selectedText = value.slice(lineStart, selectionEnd).replace(/\n$/, "");
  const lineEnd = value.indexOf("\n", lineStart + selectedText.length);
  const lines = value.slice(lineStart, lineEnd < 0 ? undefined : lineEnd);
  const shifted = isDedent ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (shifted === lines) return;
  replaceRange(textarea, lineStart, lineStart + lines.length, shifted);
  if (selectionStart === selectionEnd) {
    const caret = Math.max(selectionStart + shifted.length - lines.length, lineStart);
    textarea.setSelectionRange(caret, caret);
  } else {
    textarea.setSelectionRange(lineStart, lineStart + shifted.length);
  }
}

// Returns the indentation for a new line that follows `line`.
export function getNextLineIndent(line) {
  const indent = line.match(/^ */)[0];
  const opensBlock = /^[^#]*[:([{]\s*(#.*)?$/.test(line);
  const endsBlock = /^ *(return|raise|pass|break|continue)\b/.test(line);
  return opensBlock ? indent + INDENT : indent.slice(endsBlock ? INDENT.length : 0);
}

export function handleIndentKey(event) {
  const { target: textarea, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { selectionStart: start, selectionEnd: end } = textarea;
  const lineStart = start && textarea.value.lastIndexOf("\n", start - 1) + 1;
  const beforeCaret = textarea.value.slice(lineStart, start);
  const indent = beforeCaret.match(/^ */)[0];
  if (key === "Tab" && (event.shiftKey || start !== end)) {
    shiftLines(textarea, lineStart, event.shiftKey);
  } else if (key === "Tab") {
    replaceRange(textarea, start, end, INDENT.slice(beforeCaret.length % INDENT.length));
  } else if (key === "Enter") {
    replaceRange(textarea, start, end, `\n${getNextLineIndent(beforeCaret)}`);
  } else if (key === "Backspace" && start === end && indent && beforeCaret === indent) {
    replaceRange(textarea, start - (indent.length % INDENT.length || INDENT.length), end, "");
  } else {
    return;
  }
  event.preventDefault();
}
