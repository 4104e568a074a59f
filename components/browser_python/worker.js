// The Web Worker that runs Pyodide and the harness. It has no origin, storage or network, so
// ui/static/python_runtime.js sends it every file. docs/browser-runtime.md lists the messages.

const MAX_MEMORY_BYTES = 1024 ** 3;
const EVENT_BURST_COUNT = 2000;
const EVENT_INTERVAL_MILLISECONDS = 20; // between messages, after a burst
const MAX_TIMER_MILLISECONDS = 2 ** 31 - 1;
const LOAD_FRACTION = 0.2; // of a first start; the rest is importing LangChain
const TAR_BLOCK_BYTES = 512;
const PYODIDE_DIRECTORY = "pyodide/"; // in a bundle; every other file goes to Python's file system
const ABORT_RESPONSE = JSON.stringify({ type: "abort", message: "The program has ended." });

let port; // to the page
let hostModule; // harness/pyodide_host.py
let isOutOfMemory = false;

// Bundles

/** Return the files of the tar.gz archive `blob`, as a Map from path to bytes. */
async function extractArchive(blob) {
  const stream = blob.stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const decoder = new TextDecoder();
  const files = new Map();
  for (let offset = 0; bytes[offset]; ) {
    const readField = (start, length) =>
      decoder.decode(bytes.subarray(offset + start, offset + start + length)).split("\0", 1)[0];
    const path = [readField(345, 155), readField(0, 100)].filter(Boolean).join("/");
    const size = parseInt(readField(124, 12), 8);
    offset += TAR_BLOCK_BYTES;
    files.set(path, bytes.subarray(offset, offset + size));
    offset += Math.ceil(size / TAR_BLOCK_BYTES) * TAR_BLOCK_BYTES;
  }
  return files;
}

const isPackageFile = ([path]) => path.includes("/site-packages/");

function writeFiles(FS, files) {
  const directories = new Set();
  for (const [path, bytes] of files) {
    if (path.startsWith(PYODIDE_DIRECTORY)) continue;
    const directory = `/${path.slice(0, path.lastIndexOf("/"))}`;
    if (!directories.has(directory)) FS.mkdirTree(directory);
    directories.add(directory);
    FS.writeFile(`/${path}`, bytes, { canOwn: true });
  }
}

// Starting Python

/** Make allocations fail past MAX_MEMORY_BYTES, before the browser kills the whole tab. */
function limitMemory() {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pageCount) {
    isOutOfMemory = this.buffer.byteLength + pageCount * 65536 > MAX_MEMORY_BYTES;
    if (isOutOfMemory) throw new RangeError("The memory limit is reached.");
    return grow.call(this, pageCount);
  };
}

/** Load Pyodide from `files`, and restore `snapshot` if there is one. */
async function loadInterpreter(files, snapshot) {
  const readFile = (name) => files.get(PYODIDE_DIRECTORY + name);
  const importFile = (name) =>
    import(URL.createObjectURL(new Blob([readFile(name)], { type: "text/javascript" })));
  const { loadPyodide } = await importFile("pyodide.mjs");
  const { default: createModule } = await importFile("pyodide.asm.mjs");

  // A snapshot holds the linear memory, but not the table of functions. Linking the extension
  // modules before Python starts gives them the same addresses and table indexes every time.
  function installFiles(module) {
    if (snapshot) module.growMemory(snapshot.byteLength); // Pyodide does not
    writeFiles(module.FS, files.entries().filter((file) => !isPackageFile(file)));
    for (const [path, bytes] of files.entries().filter(([path]) => path.endsWith(".so"))) {
      const exports = module.loadWebAssemblyModule(bytes, {}, `/${path}`, {});
      module.newDSO(`/${path}`, undefined, exports).global = false;
    }
  }

  // Pyodide can get its WebAssembly file only with fetch().
  globalThis.fetch = async (url) => {
    const bytes = url.protocol === "bundle:" && readFile(url.pathname.slice(1));
    if (!bytes) throw new TypeError("Programs that run in the browser have no network access.");
    return new Response(bytes, { headers: { "Content-Type": "application/wasm" } });
  };
  const pyodide = await loadPyodide({
    indexURL: "bundle:/",
    lockFileContents: new TextDecoder().decode(readFile("pyodide-lock.json")),
    createPyodideModule: (settings) =>
      createModule({ ...settings, preRun: [installFiles, ...settings.preRun] }),
    env: { PYTHONPATH: "/lib/python3.14", PYTHONDONTWRITEBYTECODE: "1" },
    jsglobals: {}, // urllib3 would inspect the real ones, which a snapshot cannot contain
    _makeSnapshot: !snapshot,
    _loadSnapshot: snapshot,
  });
  // Pyodide refuses to make a snapshot if it has found installed packages at its start.
  writeFiles(pyodide.FS, files.entries().filter(isPackageFile));
  return pyodide;
}

/** Import the libraries in a new interpreter, and send its snapshot to the page. */
function createSnapshot(pyodide) {
  pyodide.setStdout({
    batched: (line) => reportProgress(LOAD_FRACTION + (1 - LOAD_FRACTION) * Number(line)),
  });
  pyodide.runPython("import harness.pyodide_host as host; host.warm_up_interpreter()");
  pyodide.setStdout();
  const { buffer } = pyodide.makeMemorySnapshot();
  port.postMessage({ type: "snapshot", buffer }, [buffer]);
}

let reportedPercent = 0;

function reportProgress(fraction) {
  const percent = Math.floor(fraction * 100);
  if (!(percent > reportedPercent)) return;
  reportedPercent = percent;
  port.postMessage({ type: "progress", progress: percent / 100 });
}

async function start({ archives, snapshot, bundles }) {
  limitMemory();
  const loadFraction = snapshot ? 1 : LOAD_FRACTION;
  const [snapshotBuffer, ...extracted] = await Promise.all([
    snapshot?.arrayBuffer(),
    ...archives.map(extractArchive),
  ]);
  reportProgress(loadFraction / 2);
  const files = new Map(extracted.flatMap((archive) => [...archive]));
  const pyodide = await loadInterpreter(files, snapshotBuffer);
  reportProgress(loadFraction);
  if (!snapshot) createSnapshot(pyodide);
  pyodide._api.on_fatal = reportCrash;
  hostModule = pyodide.pyimport("harness.pyodide_host");
  hostModule.connect_bridge(createBridge(pyodide.FS, bundles));
  port.postMessage({ type: "ready" });
}

function reportCrash(error) {
  port.postMessage({ type: "crash", isOutOfMemory, detail: String(error?.message ?? error) });
}

// Calls from Python

const pendingCalls = new Map(); // from id to the function that resolves the call
let callCount = 0;

const queuedEvents = [];
let messageAllowance = EVENT_BURST_COUNT;
let lastEventTime = 0;

/** Send an event at once, or in a batch during a flood. No timer can fire while Python is busy. */
function sendEvent(json) {
  const now = performance.now();
  const refill = (now - lastEventTime) / EVENT_INTERVAL_MILLISECONDS;
  messageAllowance = Math.min(messageAllowance + refill, EVENT_BURST_COUNT);
  lastEventTime = now;
  queuedEvents.push(json);
  if (messageAllowance < 1) return;
  messageAllowance -= 1;
  flushEvents();
}

function flushEvents() {
  if (queuedEvents.length) port.postMessage({ type: "events", events: queuedEvents.splice(0) });
}

/** Send `message` to the page, and return a promise of the value that it responds with. */
function callPage(message) {
  const id = ++callCount;
  flushEvents();
  port.postMessage({ ...message, id });
  return new Promise((resolve) => pendingCalls.set(id, resolve));
}

function resolveCall({ id, value }) {
  pendingCalls.get(id)?.(value);
  pendingCalls.delete(id);
}

/** Return the functions for threads and on-demand bundles. */
function createBridge(FS, bundles) {
  const missingBundles = new Set(bundles);
  const findMissingBundle = (moduleName) =>
    missingBundles.values().find((bundle) => bundle.onDemandModules.includes(moduleName));
  const waiters = new Set();
  return {
    wakeAll: () => waiters.forEach((wake) => wake()),
    async waitForWakeup(seconds) {
      if (seconds === 0) return;
      flushEvents();
      const { promise, resolve } = Promise.withResolvers();
      const delay = Math.min(Math.ceil(seconds * 1000), MAX_TIMER_MILLISECONDS);
      const timer = setTimeout(resolve, delay);
      waiters.add(resolve);
      await promise;
      waiters.delete(resolve);
      clearTimeout(timer);
    },
    startStack: (callable) =>
      queueMicrotask(() => callable.callPromising().finally(() => callable.destroy())),
    isInMissingBundle: (moduleName) => Boolean(findMissingBundle(moduleName)),
    /** Resolve to the reason for a failure, or to undefined. */
    async installBundle(moduleName) {
      const bundle = findMissingBundle(moduleName);
      const { archive, error } = await callPage({ type: "bundle", name: bundle.name });
      if (error) return error;
      writeFiles(FS, await extractArchive(archive));
      missingBundles.delete(bundle);
    },
  };
}

async function execute({ json: commandJson }) {
  const ended = Promise.withResolvers();
  let isRunning = true; // a thread can outlive its command
  const channel = {
    emit: (json) => void (isRunning && sendEvent(json)),
    async request(json) {
      if (!isRunning) return ABORT_RESPONSE;
      return Promise.race([callPage({ type: "request", json }), ended.promise]);
    },
  };
  isOutOfMemory = false;
  const json = await hostModule.execute_command.callPromising(commandJson, channel);
  isRunning = false;
  ended.resolve(ABORT_RESPONSE);
  flushEvents();
  port.postMessage({ type: "result", json });
}

const HANDLERS = { start, execute, response: resolveCall };

globalThis.onmessage = ({ ports }) => {
  [port] = ports;
  port.onmessage = ({ data }) => Promise.try(HANDLERS[data.type], data).catch(reportCrash);
};
