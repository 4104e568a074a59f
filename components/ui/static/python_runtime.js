// CPython in the learner's browser: one object for the tab, which executes the harness's commands.
// Stop and a crash both end the worker, and a new one is restored from a memory snapshot.
// docs/browser-runtime.md describes the interface.

const importScript = await window.workshop.importer;
const { RuntimeFiles } = await importScript("python_files");
const { startSandbox } = await importScript("python_sandbox");

const START_TIMEOUT_MILLISECONDS = 180_000; // without any message from a starting worker
const MAX_EVENT_CHARS = 20_000_000; // of JSON, for one command

const ERROR_MESSAGES = {
  unsupported_browser: "This browser cannot run Python, because it does not have WebAssembly JSPI.",
  download_failed: "Python could not be downloaded from the server.",
  start_failed: "Python could not start in this browser.",
  stopped: "The program was stopped.",
  crashed: "Python crashed, and has been restarted.",
  out_of_memory: "The program used more than 1 GB of memory, so Python has been restarted.",
  output_limit: "The program was stopped, because it produced too much output.",
};

class PythonRuntimeError extends Error {
  constructor(code, detail = "") {
    super(ERROR_MESSAGES[code]);
    Object.assign(this, { code, detail });
  }
}

/** Return `events` with each sequence of output events for one stream joined into one. */
function mergeOutputEvents(events) {
  const merged = [];
  for (const event of events) {
    const last = merged.at(-1);
    const isSameStream = last?.type === "output" && last.stream === event.stream;
    if (event.type === "output" && isSameStream) last.text += event.text;
    else merged.push(event);
  }
  return merged;
}

class PythonRuntime {
  status = { state: "idle", progress: 0, cause: null, detail: "" };
  #listeners = new Set();
  #files = new RuntimeFiles();
  #manifestUrl;
  #sandbox;
  #queuedJobs = [];
  #runningJob = null;

  /** Load Python unless it is loading or ready. With `isBackground`, download it slowly. */
  start(manifestUrl, { isBackground = false } = {}) {
    if (!isBackground) this.#files.stopThrottling();
    if (!["idle", "failed"].includes(this.status.state)) return;
    this.#manifestUrl = new URL(manifestUrl, location.href).href;
    this.#load();
  }

  /** Call `listener` with each new status. Return a function that removes it. */
  subscribe(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Execute `command` after the earlier ones, once Python is ready, and resolve to its result. */
  execute(command, { onEvent, onRequest }) {
    const job = { command, onEvent, onRequest, eventChars: 0, ...Promise.withResolvers() };
    this.#queuedJobs.push(job);
    this.#files.stopThrottling();
    if (this.status.state === "failed") this.start(this.#manifestUrl);
    this.#startNextJob();
    return job.promise;
  }

  /** Reject the running and queued commands. If one was running, Python's state is lost. */
  stop() {
    const error = new PythonRuntimeError("stopped");
    this.#rejectQueuedJobs(error);
    if (this.#runningJob) this.#restart(error);
  }

  #setStatus(state, { progress = 0, cause = null, detail = "" } = {}) {
    this.status = { state, progress, cause, detail };
    for (const listener of this.#listeners) Promise.try(listener, this.status);
  }

  // Loading

  async #load() {
    try {
      if (!globalThis.WebAssembly?.Suspending) throw new PythonRuntimeError("unsupported_browser");
      this.#setStatus("starting");
      await this.#loadWithRepair();
    } catch (error) {
      this.#setStatus("failed", { cause: error.code, detail: error.detail });
      this.#rejectQueuedJobs(error);
      return;
    }
    this.#sandbox.port.onmessage = ({ data }) => this.#handleMessage(data);
    this.#setStatus("ready", { progress: 1 });
    this.#startNextJob();
  }

  /** Start the worker. If that fails, a stored file may be damaged, so delete them all. */
  async #loadWithRepair() {
    const archives = await this.#getStartArchives();
    const snapshot = await this.#files.getSnapshot();
    try {
      await this.#startWorker(archives, snapshot);
    } catch (error) {
      await this.#files.clear();
      if (!snapshot) throw error;
      await this.#startWorker(await this.#getStartArchives());
    }
  }

  async #getStartArchives() {
    try {
      await this.#files.loadManifest(this.#manifestUrl);
      const { bundles } = this.#files.manifest;
      const startBundles = bundles.filter((bundle) => !bundle.onDemandModules.length);
      const onProgress = (progress) => this.#setStatus("downloading", { progress });
      return await this.#files.getArchives(startBundles, onProgress);
    } catch (error) {
      throw new PythonRuntimeError("download_failed", error.message);
    }
  }

  /** Only a starting worker can send a snapshot, so learners' code cannot change the stored one. */
  async #startWorker(archives, snapshot) {
    this.#setStatus("starting");
    const { workerSource, bundles } = this.#files.manifest;
    const { promise, resolve, reject } = Promise.withResolvers();
    const startTimer = () => setTimeout(reject, START_TIMEOUT_MILLISECONDS, "timeout");
    let timer = startTimer();
    this.#sandbox = startSandbox(workerSource);
    this.#sandbox.port.onmessage = ({ data }) => {
      clearTimeout(timer);
      timer = startTimer();
      if (data.type === "progress") this.#setStatus("starting", { progress: data.progress });
      if (data.type === "snapshot") this.#files.saveSnapshot(data.buffer);
      if (data.type === "ready") resolve();
      if (data.type === "crash") reject(data.detail);
    };
    this.#sandbox.port.postMessage({ type: "start", bundles, archives, snapshot });
    try {
      await promise;
    } catch (detail) {
      this.#sandbox.terminate();
      throw new PythonRuntimeError("start_failed", detail);
    } finally {
      clearTimeout(timer);
    }
  }

  /** End the worker, reject its command with `error`, and start a new one. */
  #restart(error) {
    this.#sandbox.terminate();
    this.#runningJob?.reject(error);
    this.#runningJob = null;
    this.#load();
  }

  // Commands

  #startNextJob() {
    if (this.status.state !== "ready" || this.#runningJob || !this.#queuedJobs.length) return;
    this.#runningJob = this.#queuedJobs.shift();
    const json = JSON.stringify(this.#runningJob.command);
    this.#sandbox.port.postMessage({ type: "execute", json });
  }

  #rejectQueuedJobs(error) {
    for (const job of this.#queuedJobs.splice(0)) job.reject(error);
  }

  async #handleMessage(message) {
    const job = this.#runningJob;
    const { port } = this.#sandbox;
    const respond = (value) => port.postMessage({ type: "response", id: message.id, value });
    switch (message.type) {
      case "events":
        return this.#deliverEvents(job, message.events);
      case "request":
        return respond(JSON.stringify(await this.#forwardRequest(job, message.json)));
      case "bundle":
        return respond(await this.#getOnDemandArchive(message.name));
      case "result":
        job.resolve(JSON.parse(message.json));
        this.#runningJob = null;
        return this.#startNextJob();
      case "crash": {
        const code = message.isOutOfMemory ? "out_of_memory" : "crashed";
        return this.#restart(new PythonRuntimeError(code, message.detail));
      }
    }
  }

  #deliverEvents(job, jsonEvents) {
    job.eventChars += jsonEvents.reduce((sum, json) => sum + json.length, 0);
    if (job.eventChars > MAX_EVENT_CHARS) {
      return this.#restart(new PythonRuntimeError("output_limit"));
    }
    for (const event of mergeOutputEvents(jsonEvents.map((json) => JSON.parse(json)))) {
      job.onEvent(event);
    }
  }

  async #forwardRequest(job, json) {
    try {
      return await job.onRequest(JSON.parse(json));
    } catch (error) {
      return { type: "abort", message: error.message };
    }
  }

  async #getOnDemandArchive(name) {
    try {
      const bundle = this.#files.manifest.bundles.find((bundle) => bundle.name === name);
      const [archive] = await this.#files.getArchives([bundle]);
      return { archive };
    } catch (error) {
      return { error: error.message };
    }
  }
}

export const runtime = new PythonRuntime();
