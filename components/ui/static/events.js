// Page-wide keyboard and click handlers, for behavior that Streamlit has no option for.

// Escape closes a popover before its input has committed the typed text, so blur the input first.
// `persist_state` does not help: it keeps only a value that the server has received.
// In a table cell (#portal), Escape must still discard the edit.
function commitInputOnEscape({ key, target }) {
  const isTextInput = target.matches("input:not([role=combobox]), textarea");
  if (key === "Escape" && isTextInput && !target.closest("#portal")) {
    target.blur();
    target.closest('[role="dialog"]')?.focus(); // otherwise the dialog would not receive the key
  }
}

// Enter in the URL input starts a run, and blur does not. The server cannot tell them apart.
// `st.form` can, but it sends the URL only on submit. Until then the URL would be missing from
// the saved options and from the downloaded program.
function summarizeOnEnter({ key, target, isComposing, repeat }) {
  if (key === "Enter" && !isComposing && !repeat && target.closest(".st-key-url")) {
    setTimeout(() => document.querySelector(".st-key-summarize button")?.click());
  }
}

// On a narrow screen the guide's buttons are sticky, and the new step's text is at the top of the
// page. In Build, the new step's code is there too. Streamlit has no command to scroll a page.
function scrollToTopOnStepChange({ target }) {
  if (!target.closest(".st-key-step_back, .st-key-step_next, .st-key-step_continue")) return;
  const navigation = document.querySelector(".st-key-guide_navigation");
  if (!navigation) return;
  const isSticky = getComputedStyle(navigation.parentElement).position === "sticky";
  if (isSticky || document.querySelector(".st-key-workbench")) {
    navigation.closest('[data-testid="stMain"]').scrollTo({ top: 0 });
  }
}

// The editors keep unsaved text in the browser, where the server cannot delete it.
async function discardDraftsOnStartOver({ target }) {
  if (!target.closest(".st-key-start_over button")) return;
  const importScript = await window.workshop.importer;
  (await importScript("editor_document")).discardDocuments();
}

export default function () {
  if (window.agentWorkshopEvents) return;
  window.agentWorkshopEvents = true;
  window.addEventListener("keydown", commitInputOnEscape, true);
  window.addEventListener("keydown", summarizeOnEnter, true);
  window.addEventListener("click", scrollToTopOnStepChange, true);
  window.addEventListener("click", discardDraftsOnStartOver, true);
}
