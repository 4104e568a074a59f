// Keeps a new result in view while it grows, until the user scrolls or works elsewhere.
//
// Streamlit scrolls the page only for a chat input outside any fragment, and only to the bottom.
// `st.container(autoscroll=True)` scrolls inside a container of fixed height, never the page.

const HEADER_PIXELS = 60;
const MARGIN_PIXELS = 8;
const BOTTOM_BAR = '[data-testid="stBottom"]';
const NEW_RESULT_EVENT = "new-result";
const CANCEL_EVENTS = ["focusin", "input", NEW_RESULT_EVENT];

const scrollers = new WeakMap(); // by the component's parent element

// Returns the part of the viewport that the header, the guide's task and the bottom bar leave free.
function getVisibleRange(page) {
  const task = page.querySelector(".st-key-guide_task")?.parentElement;
  const isTaskSticky = task && getComputedStyle(task).position === "sticky";
  const bottomBar = page.querySelector(BOTTOM_BAR);
  return {
    top: HEADER_PIXELS + (isTaskSticky ? task.offsetHeight : 0),
    bottom: bottomBar ? bottomBar.getBoundingClientRect().top : innerHeight - MARGIN_PIXELS,
  };
}

// A chat aligns its newest turn with the top or, if the turn is too tall, with the bottom.
// Any other page scrolls as little as possible, and never past the top of the result.
function getScrollDistance(page, { name, isChat }) {
  const result = page.querySelector(`.st-key-${name}`)?.getBoundingClientRect();
  if (!result?.height) return 0;
  const visible = getVisibleRange(page);
  const toTop = result.top - visible.top;
  const toBottom = result.bottom - visible.bottom;
  return isChat ? Math.max(toTop, toBottom) : Math.min(toTop, Math.max(toBottom, 0));
}

function createScroller(page, data) {
  let isActive = false;
  let lastScrollTop = 0;
  let lastScrollHeight = 0;
  let resultId = data.isChat ? null : data.id; // only a chat scrolls when its page opens

  function scrollToResult() {
    if (!isActive) return;
    page.scrollBy({ top: getScrollDistance(page, data) });
    lastScrollTop = page.scrollTop;
    lastScrollHeight = page.scrollHeight;
  }

  function cancelOnUserScroll() {
    const isAtBottom = page.scrollHeight - page.scrollTop - page.clientHeight < MARGIN_PIXELS;
    const offset = page.scrollTop - lastScrollTop;
    const hasScrolledAway = data.isChat ? offset < 0 : Math.abs(offset) > 1;
    // The browser also scrolls by itself, when the content changes its height.
    const hasResized = page.scrollHeight !== lastScrollHeight;
    if (hasScrolledAway && !isAtBottom && !hasResized) isActive = false;
    lastScrollTop = page.scrollTop;
    lastScrollHeight = page.scrollHeight;
  }

  // A user who works elsewhere on the page must not be scrolled back when its size changes.
  function cancelOnOtherActivity({ target }) {
    if (!target.closest(BOTTOM_BAR)) isActive = false;
  }

  const observer = new ResizeObserver(scrollToResult);
  for (const child of page.children) observer.observe(child);
  page.addEventListener("scroll", cancelOnUserScroll);
  for (const type of CANCEL_EVENTS) page.addEventListener(type, cancelOnOtherActivity);

  return {
    setResultId(id) {
      if (id === resultId) return;
      if (id) page.dispatchEvent(new Event(NEW_RESULT_EVENT)); // cancels the other scrollers
      resultId = id;
      isActive = Boolean(id);
      scrollToResult();
    },
    disconnect() {
      observer.disconnect();
      page.removeEventListener("scroll", cancelOnUserScroll);
      for (const type of CANCEL_EVENTS) page.removeEventListener(type, cancelOnOtherActivity);
    },
  };
}

export default function ({ data, parentElement }) {
  const page = parentElement.host.closest('[data-testid="stMain"]');
  if (!page) return;
  if (!scrollers.has(parentElement)) scrollers.set(parentElement, createScroller(page, data));
  const scroller = scrollers.get(parentElement);
  scroller.setResultId(data.id);
  return () => {
    scroller.disconnect();
    scrollers.delete(parentElement);
  };
}
