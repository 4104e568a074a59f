// Loads Python in the background, so that it is ready when the learner reaches the Playground.
// The delay lets the lesson load first, and its random part spreads out a room's downloads.

const MIN_DELAY_MILLISECONDS = 30_000;
const MAX_DELAY_MILLISECONDS = 60_000;

let timer;

export default function ({ data }) {
  if (timer || !data?.pythonManifestUrl || navigator.connection?.saveData) return;
  const spread = MAX_DELAY_MILLISECONDS - MIN_DELAY_MILLISECONDS;
  timer = setTimeout(async () => {
    const importScript = await window.workshop.importer;
    const { runtime } = await importScript("python_runtime");
    runtime.start(data.pythonManifestUrl, { isBackground: true });
  }, MIN_DELAY_MILLISECONDS + Math.random() * spread);
}
