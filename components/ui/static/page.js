// Starts the scripts that every page needs. They share one component, because each mounted
// component adds time to every rerun.

const SCRIPT_NAMES = ["events", "theme", "chat_input_recovery", "python_preload"];

export default async function (component) {
  const importScript = await window.workshop.importer;
  const scripts = await Promise.all(SCRIPT_NAMES.map(importScript));
  const cleanups = scripts.map((script) => script.default(component));
  return () => cleanups.forEach((cleanup) => cleanup?.());
}
