// Imports the ES modules in a modules.json.gz, which maps package names to their source.
// A browser cannot resolve a package name, so each one is replaced with that module's blob URL.

const IMPORT_PATTERN = /^((?:import|export) .* from )['"]([^'"]+)['"]/gm;

// Resolves to a function that imports one package by name.
export default async function loadModules(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  const stream = response.body.pipeThrough(new DecompressionStream("gzip"));
  const sources = await new Response(stream).json();
  const urls = {};

  function createModuleUrl(name) {
    const source = sources[name].replace(
      IMPORT_PATTERN,
      (_, statement, dependency) => `${statement}"${getModuleUrl(dependency)}"`,
    );
    return URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  }

  const getModuleUrl = (name) => (urls[name] ??= createModuleUrl(name));
  return (name) => import(getModuleUrl(name));
}
