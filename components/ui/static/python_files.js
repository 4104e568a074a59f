// Downloads the Python runtime's bundles, and keeps them and the memory snapshot in IndexedDB.
// Streamlit sends no cache validator, and plain HTTP has no Cache API. If IndexedDB is unavailable
// or full, the files stay in memory until the page is reloaded.

const DATABASE_NAME = "agent-workshop-python";
const STORE_NAME = "files";
const DATABASE_TIMEOUT_MILLISECONDS = 30_000; // to open it; some browsers never answer
const STALL_TIMEOUT_MILLISECONDS = 30_000; // without any bytes of a download
const ATTEMPT_COUNT = 3;
const PARALLEL_DOWNLOAD_COUNT = 3;
const BACKGROUND_BYTES_PER_SECOND = 150_000;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function openDatabase() {
  const request = indexedDB.open(DATABASE_NAME);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE_NAME);
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = reject;
    setTimeout(reject, DATABASE_TIMEOUT_MILLISECONDS);
  });
}

/** Return the body of `url` as a Blob. `onBytes` gets the number of bytes received so far. */
async function fetchBlob(url, onBytes) {
  const controller = new AbortController();
  const startTimer = () =>
    setTimeout(() => controller.abort(new Error("timeout")), STALL_TIMEOUT_MILLISECONDS);
  let timer = startTimer();
  let byteCount = 0;
  const counter = new TransformStream({
    transform(bytes, output) {
      clearTimeout(timer);
      timer = startTimer();
      onBytes((byteCount += bytes.length));
      output.enqueue(bytes);
    },
  });
  try {
    const options = { cache: "no-store", priority: "low", signal: controller.signal };
    const response = await fetch(url, options);
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return new Blob([await new Response(response.body.pipeThrough(counter)).arrayBuffer()]);
  } finally {
    clearTimeout(timer);
  }
}

async function fetchWithRetries(url, onBytes = () => {}) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await fetchBlob(url, onBytes);
    } catch (error) {
      if (attempt === ATTEMPT_COUNT) throw error;
      await sleep(attempt * 500);
    }
  }
}

export class RuntimeFiles {
  manifest;
  #manifestUrl;
  #blobs = new Map(); // by a chunk's URL, or by the manifest's version for the snapshot
  #database = openDatabase().catch(() => null);
  #isThrottled = true;
  #throttleEnd = Promise.withResolvers();

  /** Download at full speed from now on. Until then, leave most of the network to the room. */
  stopThrottling() {
    this.#isThrottled = false;
    this.#throttleEnd.resolve();
  }

  /** Fetch the manifest unless it is loaded, and delete the stored files of other versions. */
  async loadManifest(url) {
    if (url === this.#manifestUrl) return;
    this.manifest = JSON.parse(await (await fetchWithRetries(url)).text());
    this.#manifestUrl = url;
    const { version, bundles } = this.manifest;
    const chunks = bundles.flatMap((bundle) => bundle.chunks);
    const keys = new Set([version, ...chunks.map((chunk) => chunk.url)]);
    for (const key of (await this.#callStore("getAllKeys")) ?? []) {
      if (!keys.has(key)) this.#callStore("delete", key);
    }
  }

  /** Return the archive of each of `bundles`. `onProgress` gets a fraction while downloading. */
  async getArchives(bundles, onProgress = () => {}) {
    const chunks = bundles.flatMap((bundle) => bundle.chunks);
    const blobs = await Promise.all(chunks.map(({ url }) => this.#read(url)));
    const missingChunks = chunks.filter((_, index) => !blobs[index]);
    await this.#downloadChunks(missingChunks, onProgress);
    return bundles.map((bundle) => new Blob(bundle.chunks.map(({ url }) => this.#blobs.get(url))));
  }

  getSnapshot() {
    return this.#read(this.manifest.version);
  }

  saveSnapshot(buffer) {
    this.#write(this.manifest.version, new Blob([buffer]));
  }

  /** Forget every file, in case one is damaged. */
  async clear() {
    this.#blobs.clear();
    await this.#callStore("clear");
  }

  async #downloadChunks(chunks, onProgress) {
    const totalSize = chunks.reduce((sum, { size }) => sum + size, 0);
    const byteCounts = new Map();
    const queue = [...chunks];
    const downloadNextChunks = async () => {
      while (queue.length) {
        const { url, size } = queue.shift();
        const startTime = performance.now();
        const blob = await fetchWithRetries(new URL(url, this.#manifestUrl), (byteCount) => {
          byteCounts.set(url, byteCount);
          onProgress(byteCounts.values().reduce((sum, count) => sum + count) / totalSize);
        });
        if (blob.size !== size) throw new Error(`received ${blob.size} of ${size} bytes`);
        this.#write(url, blob);
        await this.#throttle(size, performance.now() - startTime);
      }
    };
    const firstDownloader = downloadNextChunks();
    const otherDownloaders = Array.from({ length: PARALLEL_DOWNLOAD_COUNT - 1 }, () =>
      Promise.race([this.#throttleEnd.promise, firstDownloader]).then(downloadNextChunks),
    );
    try {
      await Promise.all([firstDownloader, ...otherDownloaders]);
    } finally {
      queue.length = 0;
      onProgress = () => {};
    }
  }

  /** Pause after a background download: for longer if it was slow, as the network is then busy. */
  async #throttle(size, elapsedMilliseconds) {
    if (!this.#isThrottled) return;
    const delay = Math.max((1000 * size) / BACKGROUND_BYTES_PER_SECOND, 3 * elapsedMilliseconds);
    await Promise.race([sleep(delay), this.#throttleEnd.promise]);
  }

  async #read(key) {
    const blob = this.#blobs.get(key) ?? (await this.#callStore("get", key));
    if (blob) this.#blobs.set(key, blob);
    return blob;
  }

  #write(key, blob) {
    this.#blobs.set(key, blob);
    this.#callStore("put", blob, key);
  }

  /** Call `method` of the object store. Return undefined if that fails in any way. */
  async #callStore(method, ...parameters) {
    try {
      const mode = method.startsWith("get") ? "readonly" : "readwrite";
      const transaction = (await this.#database).transaction(STORE_NAME, mode);
      const request = transaction.objectStore(STORE_NAME)[method](...parameters);
      await new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
      return request.result;
    } catch {
      return undefined;
    }
  }
}
