// Connects the server to the Python runtime in python_runtime.js. See ui/browser_python.py.
//
// Each command has a stream of JSON lines in each direction: see runtime/browser/channel.py. The
// server can send only in a script run, so this script polls while a job is running. Its state is
// in module variables, so a command continues when the learner returns from another page.

const PACKET_CHARS = 40_000; // limits.BROWSER_PACKET_CHARS
const MAX_BACKLOG_CHARS = 5_000_000; // of text that the server has not acknowledged
const MIN_POLL_MS = 250;
const MAX_POLL_MS = 2000;
const RESEND_MS = 4000; // after which a packet with no answer counts as lost
const NAVIGATION_MS = 2000;

const LOADING_LABELS = {
  downloading: "Downloading Python and LangChain",
  starting: "Starting Python and LangChain",
};
const PROBLEMS = {
  unsupported_browser:
    "This browser cannot run Python here, because it lacks WebAssembly JSPI. Open this page in " +
    "Chrome or Edge 137, Firefox 153 or Safari 27, or newer. The other lessons work in any browser.",
  download_failed: "Python could not be downloaded. Check your connection, then run the code again.",
  start_failed: "Python could not start. Close other tabs to free memory, then reload this page.",
};
const STATUS_HTML = `<style>
  div { display: flex; flex-wrap: wrap; gap: 0 0.75rem; align-items: center; font-size: 0.875rem; }
  progress { flex: 1 1 6rem; accent-color: var(--primaryColor); }
  .failed { padding: 0.75rem; border-radius: 0.5rem; background: #ff2b2b22; font-size: 1rem; }
</style><div role="status"><span></span><progress aria-label="Loading Python"></progress></div>`;

const { runtime } = await (await window.workshop.importer)("python_runtime");

let component = null; // the mounted one, or null on another page
let execution = null; // of the command that the server last named
let cachedFiles = new Map(); // content by digest
let timer = null;
let sentAt = null; // the time of the packet that the server has not answered yet
let roundTripMs = 0;
let lastActivity = { value: null, time: 0 };
let isTyping = false;
let navigationStartedAt = -Infinity;

// One command, and this side of its two streams.
class Execution {
  outgoingText = ""; // not yet acknowledged
  outgoingOffset = 0;
  receivedCount = 0;
  isUrgent = false; // whether the next packet should not wait for the poll interval
  inputId = null; // of the last input() request whose field was focused
  #partialLine = "";
  #resolvers = new Map(); // by request id
  #requestCount = 0;
  #isRunning = false;
  #hasEnded = false;

  constructor(commandId) {
    this.commandId = commandId;
  }

  receivePacket({ offset, text, sentCount, receivedCount }) {
    if (offset > this.receivedCount) {
      // The server's session has outlived a reload. Adopt its positions to report that.
      Object.assign(this, { receivedCount: sentCount, outgoingOffset: receivedCount });
      return this.fail("The page was reloaded while the code was running. Run it again.");
    }
    this.outgoingText = this.outgoingText.slice(Math.max(receivedCount - this.outgoingOffset, 0));
    this.outgoingOffset = Math.max(receivedCount, this.outgoingOffset);
    const newText = text.slice(this.receivedCount - offset);
    this.receivedCount += newText.length;
    const hasBacklog = this.outgoingText.length > PACKET_CHARS || sentCount > this.receivedCount;
    this.isUrgent = hasBacklog || (this.isUrgent && this.outgoingText !== "");
    const lines = (this.#partialLine + newText).split("\n");
    this.#partialLine = lines.pop();
    for (const line of lines) this.#handleMessage(JSON.parse(line));
  }

  buildPacket() {
    const { commandId, outgoingOffset: offset, receivedCount } = this;
    return { commandId, offset, text: this.outgoingText.slice(0, PACKET_CHARS), receivedCount };
  }

  // Stop the code, and send nothing more.
  close() {
    this.#hasEnded = true;
    if (this.#isRunning) runtime.stop();
    this.#isRunning = false;
  }

  fail(message) {
    this.#send({ type: "error", message }, true);
    this.close();
  }

  #handleMessage(message) {
    if (message.type === "file") cachedFiles.set(message.digest, message.content);
    else if (message.type === "command") this.#runCommand(message);
    else this.#resolvers.get(message.id)?.(message.response);
    this.#resolvers.delete(message.id);
  }

  async #runCommand({ command, files: digests }) {
    if (digests) {
      const entries = Object.entries(digests);
      if (!entries.every(([, digest]) => cachedFiles.has(digest))) {
        return this.fail("The page no longer has the program's files. Run the code again.");
      }
      command.files = Object.fromEntries(entries.map(([path, id]) => [path, cachedFiles.get(id)]));
      cachedFiles = new Map(entries.map(([, digest]) => [digest, cachedFiles.get(digest)]));
    }
    this.#isRunning = true;
    try {
      const result = await runtime.execute(command, {
        onEvent: (event) => this.#sendEvent(event),
        onRequest: (request) => this.#sendRequest(request),
      });
      this.#isRunning = false;
      this.#send({ type: "result", result }, true);
    } catch (error) {
      this.#isRunning = false;
      this.fail(PROBLEMS[error.code] ?? error.message);
    }
  }

  #sendEvent(event) {
    this.#send({ type: "event", event }, false);
    if (this.outgoingText.length > MAX_BACKLOG_CHARS) {
      const lastSentLineEnd = this.outgoingText.indexOf("\n", PACKET_CHARS) + 1;
      this.outgoingText = this.outgoingText.slice(0, lastSentLineEnd);
      this.fail("The code produced too many events. Check it for an endless loop.");
    }
  }

  #sendRequest(request) {
    const id = ++this.#requestCount;
    this.#send({ type: "request", id, request }, request.type !== "next_chunk");
    return new Promise((resolve) => this.#resolvers.set(id, resolve));
  }

  #send(message, isUrgent) {
    if (this.#hasEnded) return;
    const needsSchedule = this.outgoingText === "" || isUrgent;
    this.outgoingText += `${encodeAsciiJson(message)}\n`;
    this.isUrgent ||= isUrgent;
    if (needsSchedule) schedulePacket();
  }
}

function encodeAsciiJson(value) {
  const escapeCharacter = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[^\x00-\x7e]/g, escapeCharacter);
}

// Return the delay of the next packet. It grows while nothing changes, and on a slow server.
function getDelayMs() {
  const now = performance.now();
  if (sentAt !== null) return sentAt + RESEND_MS - now;
  if (execution?.isUrgent) return 0;
  const idleMs = execution?.outgoingText ? 0 : now - lastActivity.time;
  return Math.min(Math.max(MIN_POLL_MS, idleMs / 4, 2 * roundTripMs), MAX_POLL_MS);
}

function schedulePacket() {
  if (!component) return;
  clearTimeout(timer);
  if (component.data.isPolling) timer = setTimeout(sendPacket, getDelayMs());
}

function sendPacket() {
  // A rerun request names the current page, so it could undo a page switch that has just begun.
  if (performance.now() - navigationStartedAt < NAVIGATION_MS) {
    timer = setTimeout(sendPacket, MIN_POLL_MS);
    return;
  }
  sentAt = performance.now();
  // The time makes each value new, because Streamlit calls the callback only for a change.
  component.setTriggerValue("packet", { time: sentAt, ...execution?.buildPacket() });
  schedulePacket();
}

function recordNavigation({ type, target }) {
  const isNavigation = type === "popstate" || target.closest('[data-testid="stPageLink"] a');
  if (isNavigation) navigationStartedAt = performance.now();
}
window.addEventListener("click", recordNavigation, true);
window.addEventListener("popstate", recordNavigation, true);

// Focus the field of input() once it is rendered, unless the learner is typing somewhere else.
function focusInputField(remainingFrames = 60) {
  const field = document.querySelector(".st-key-program_input input");
  if (field && !isTyping) field.focus();
  else if (!field && remainingFrames) requestAnimationFrame(() => focusInputField(remainingFrames - 1));
}
// Enter in that field, and Ctrl+Enter in the editor, end the typing. So does a click.
function recordTyping({ type, key, ctrlKey, metaKey, target }) {
  const isSubmit = key === "Enter" && (ctrlKey || metaKey || target.matches("input"));
  isTyping = type === "keydown" && !isSubmit;
}
window.addEventListener("keydown", recordTyping, true);
window.addEventListener("pointerdown", recordTyping, true);

// Show the loading progress or the problem. style.css hides the component without `data-state`.
function renderStatus({ state, progress, cause, detail }) {
  if (!component) return;
  const root = component.parentElement;
  if (!root.querySelector("progress")) {
    root.append(document.createRange().createContextualFragment(STATUS_HTML));
  }
  const hasFailed = state === "failed";
  const percentage = progress ? `: ${Math.floor(progress * 100)}%` : "";
  const text = hasFailed ? PROBLEMS[cause] : LOADING_LABELS[state]?.concat(percentage);
  const status = root.querySelector("[role=status]");
  status.style.display = text ? "" : "none";
  status.className = hasFailed ? "failed" : "";
  status.title = detail ?? "";
  status.querySelector("span").textContent = text ?? "";
  const bar = status.querySelector("progress");
  bar.hidden = hasFailed;
  if (progress) bar.value = progress;
  else bar.removeAttribute("value"); // indeterminate
  root.host.dataset.state = state;
}
runtime.subscribe(renderStatus);

export default function (mounted) {
  const { manifestUrl, packet, activity, inputId, silenceSeconds } = mounted.data;
  const now = performance.now();
  component = mounted;
  if (manifestUrl && runtime.status.state !== "failed") runtime.start(manifestUrl); // Run retries
  renderStatus(runtime.status);

  if (sentAt !== null) roundTripMs = now - sentAt;
  if (sentAt === null || activity !== lastActivity.value) lastActivity = { value: activity, time: now };
  sentAt = null;
  if (execution?.commandId !== packet?.commandId) {
    execution?.close();
    execution = packet && new Execution(packet.commandId);
  }
  execution?.receivePacket(packet);
  if (inputId && inputId !== execution.inputId) {
    execution.inputId = inputId;
    focusInputField();
  }
  schedulePacket();

  return () => {
    if (component?.parentElement !== mounted.parentElement) return; // another one has mounted
    component = sentAt = null;
    clearTimeout(timer);
    // The server ends the run after the same time, and an endless loop should end with it.
    timer = setTimeout(() => execution?.close(), silenceSeconds * 1000);
  };
}
