// Starts a Web Worker that can reach neither the app nor the network. An ordinary worker shares the
// app's origin. One inside a sandboxed frame has no origin, and inherits the frame's policy.

const CONTENT_SECURITY_POLICY =
  "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' blob:; worker-src data: blob:";

const FRAME_HTML = `<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<script>
  onmessage = ({ data, ports }) => {
    onmessage = null;
    const url = "data:text/javascript," + encodeURIComponent(data);
    window.worker = new Worker(url, { type: "module" });
    worker.postMessage(null, ports);
  };
</script>`;

/** Run the module `source` in a new worker. Return its MessagePort, and a function that ends it. */
export function startSandbox(source) {
  const { port1: port, port2: workerPort } = new MessageChannel();
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.title = "Python";
  frame.style.display = "none";
  frame.srcdoc = FRAME_HTML;
  frame.onload = () => frame.contentWindow.postMessage(source, "*", [workerPort]);
  document.body.append(frame); // outside React's tree, so it persists across page switches
  return {
    port,
    terminate() {
      port.onmessage = null;
      port.close();
      frame.remove();
    },
  };
}
