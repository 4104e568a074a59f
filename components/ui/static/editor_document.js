// The text of each program in an editor, and whether the browser's or the server's is newer.
//
// Code is saved only after a pause in typing and a round trip to the server. Until then the
// document is dirty, and the server cannot replace its text. If the tab is reloaded or closed, a
// draft in localStorage keeps the text until the document is opened again.

const DRAFTS_KEY = "agent-workshop-drafts";
const MAX_STORE_DELAY_MS = 60_000; // from an edit until the server has had the browser store it
const documents = new Map();
let lastDocument;

class EditorDocument {
  text = null;
  isDirty = false; // whether `text` has edits that the server has not confirmed
  editedAt = null; // when the learner last changed `text`, if they have since the page loaded
  hasDraft = false; // whether this tab has written one
  versions = new Set(); // a hash of each text that `text` is known to be newer than
  editId = null;

  constructor(id) {
    this.id = id;
  }

  // The server confirms an edit early in a run, and the browser stores it only at the end.
  get needsDraft() {
    const isRecent = this.editedAt !== null && Date.now() - this.editedAt < MAX_STORE_DELAY_MS;
    return this.isDirty || (isRecent && this === lastDocument);
  }

  edit(text) {
    this.text = text;
    this.isDirty = true;
    this.editedAt = Date.now();
  }

  recordVersion(text) {
    this.versions.add(computeHash(text));
  }

  // `code` is the saved text. `editId` identifies the last edit that the server received, and
  // `editText` is that edit's text, if the server has repaired or replaced it since.
  receive({ code, runCount, editId, editText }) {
    if (this.text === null) {
      this.restoreDraft(code);
    } else if (runCount === 1) {
      this.isDirty = this.text !== code; // a restarted server has only default values at first
    } else if (editId !== this.editId) {
      this.isDirty = this.editedAt !== null && this.text !== (editText ?? code);
    }
    if (this.text === code) this.isDirty = false;
    if (!this.isDirty) this.text = code;
    this.editId = editId;
    this.recordVersion(code);
    updateDrafts((drafts) => {
      if (drafts[this.id]?.text === code) delete drafts[this.id]; // it would undo a later reset
    });
  }

  // A draft is discarded if it does not know `code`, because another tab has saved that since.
  restoreDraft(code) {
    updateDrafts((drafts) => {
      const draft = drafts[this.id];
      delete drafts[this.id];
      if (draft?.versions.includes(computeHash(code))) this.edit(draft.text);
    });
  }
}

export function getDocument(id) {
  if (!documents.has(id)) documents.set(id, new EditorDocument(id));
  lastDocument = documents.get(id);
  return lastDocument;
}

// For "Start over". Otherwise a draft would bring the deleted code back.
export function discardDocuments() {
  documents.clear();
  updateDrafts((drafts) => Object.keys(drafts).forEach((id) => delete drafts[id]));
}

function computeHash(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index++) {
    hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  }
  return `${text.length}:${hash}`;
}

// Calls `update` with the drafts of all tabs, by document id, and stores any change to them.
function updateDrafts(update) {
  try {
    const storedJson = localStorage.getItem(DRAFTS_KEY) ?? "{}";
    const drafts = JSON.parse(storedJson);
    update(drafts);
    const json = JSON.stringify(drafts);
    if (json === "{}") localStorage.removeItem(DRAFTS_KEY);
    else if (json !== storedJson) localStorage.setItem(DRAFTS_KEY, json);
  } catch {
    // Storage is blocked or full. The page already warns that a reload may lose work.
  }
}

function writeDrafts() {
  updateDrafts((drafts) => {
    for (const each of documents.values()) {
      if (each.hasDraft) delete drafts[each.id];
      each.hasDraft = each.needsDraft;
      if (each.hasDraft) drafts[each.id] = { text: each.text, versions: [...each.versions] };
    }
  });
}

window.addEventListener("pagehide", writeDrafts);
// A mobile browser can discard a hidden tab without a pagehide event.
document.addEventListener("visibilitychange", writeDrafts);
