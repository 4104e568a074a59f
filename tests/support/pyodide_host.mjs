// Runs the real worker.js under Node, behind the JSON lines protocol of harness/stdio_host.py.
// Usage: node pyodide_host.mjs MANIFEST_PATH SNAPSHOT_PATH. A missing snapshot is created.

import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [manifestPath, snapshotPath] = process.argv.slice(2);
const manifest = JSON.parse(readFileSync(manifestPath));
const createDataUrl = (source) =>
  `data:text/javascript;base64,${Buffer.from(source).toString("base64")}`;

/** Make Pyodide take its code path for a Web Worker. Node cannot import a blob: URL. */
function imitateWebWorker() {
  process.browser = true;
  process.type = "renderer";
  globalThis.self = globalThis;
  globalThis.location = new URL("data:,");
  globalThis.WorkerGlobalScope = { [Symbol.hasInstance]: (value) => value === globalThis };
  globalThis.Blob = class extends Blob {
    constructor(parts, options) {
      super(parts, options);
      this.parts = parts;
    }
  };
  const shortName = Buffer.from("\n//# sourceURL=pyodide"); // for stack traces
  URL.createObjectURL = ({ parts }) => createDataUrl(Buffer.concat([...parts, shortName]));
  console.log = console.error;
}

function readArchive({ chunks }) {
  return new Blob(chunks.map(({ url }) => readFileSync(new URL(url, pathToFileURL(manifestPath)))));
}

const { port1: port, port2: workerPort } = new MessageChannel();
const ready = Promise.withResolvers();
const writeLine = (key, json) => process.stdout.write(`{"${key}": ${json}}\n`);
let pendingRequestId = null;

const HANDLERS = {
  progress() {},
  ready: ready.resolve,
  snapshot({ buffer }) {
    writeFileSync(`${snapshotPath}.${process.pid}`, new Uint8Array(buffer));
    renameSync(`${snapshotPath}.${process.pid}`, snapshotPath);
  },
  bundle({ id, name }) {
    const archive = readArchive(manifest.bundles.find((bundle) => bundle.name === name));
    port.postMessage({ type: "response", id, value: { archive } });
  },
  events: ({ events }) => events.forEach((json) => writeLine("event", json)),
  request({ id, json }) {
    pendingRequestId = id;
    writeLine("request", json);
  },
  result({ json }) {
    pendingRequestId = null;
    writeLine("result", json);
  },
  crash({ detail }) {
    console.error(detail);
    process.exit(1);
  },
};

imitateWebWorker();
await import(createDataUrl(`${manifest.workerSource}\n//# sourceURL=worker.js`));
globalThis.onmessage({ ports: [workerPort] });
port.onmessage = ({ data }) => HANDLERS[data.type](data);
port.postMessage({
  type: "start",
  bundles: manifest.bundles,
  archives: manifest.bundles.filter((bundle) => !bundle.onDemandModules.length).map(readArchive),
  snapshot: existsSync(snapshotPath) ? new Blob([readFileSync(snapshotPath)]) : undefined,
});
await ready.promise;

for await (const line of createInterface({ input: process.stdin })) {
  const id = pendingRequestId;
  pendingRequestId = null;
  port.postMessage(id ? { type: "response", id, value: line } : { type: "execute", json: line });
}
process.exit();
