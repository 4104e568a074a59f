"""Loading and mounting the JavaScript in static/. Each script is an invisible component.

Streamlit resends a component's code whenever its data changes. To avoid that, `mount_library`
sends all scripts once, and each mounted component is a stub that calls one of them.
"""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import streamlit as st

STATIC_DIRECTORY = Path(__file__).with_name("static")

ScriptName = Literal[
    "auto_scroll", "browser_python", "editor", "page", "stop_detector", "storage", "table_focus"
]

# `importer` is a promise of a function that imports a script by name. The library resolves it, and
# the stubs await it. Either can load first, so both start with this code.
_SHARED_JS = """const shared = (window.workshop ??= {});
shared.importer ??= new Promise((resolve) => (shared.setImporter = resolve));
"""
_STUB_JS = """export default async (component) => {
  const importScript = await shared.importer;
  return (await importScript(component.name)).default(component);
};"""
_LIBRARY_JS = """const urls = {};
const createUrl = (source) => URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
export default ({ data }) =>
  shared.setImporter((name) => import((urls[name] ??= createUrl(data[name]))));"""


def read_static_file(name: str) -> str:
    return (STATIC_DIRECTORY / name).read_text(encoding="utf-8")


def mount_library() -> None:
    """Send the source of every script to the browser. Call this once in each full run."""
    library = st.components.v2.component("library", js=_SHARED_JS + _LIBRARY_JS)
    library(key="library", data=_read_scripts())


def mount_script(name: ScriptName, **kwargs: Any) -> None:
    """Run the default export of static/`name`.js. `kwargs` go to the Streamlit component."""
    st.components.v2.component(name, js=_SHARED_JS + _STUB_JS)(**kwargs)


@contextlib.contextmanager
def keep_in_view(
    result_id: str | None, *, is_chat: bool = False, name: str = "result"
) -> Iterator[None]:
    """Scroll to the content of the `with` block whenever `result_id` changes.

    With `is_chat`, align the content with the top of the page. Otherwise scroll as little as
    possible. `name` is the key of the content's container.
    """
    data = {"name": name, "id": result_id, "isChat": is_chat}
    mount_script("auto_scroll", key=f"follow_{name}", data=data)
    with st.container(key=name, gap="xsmall"):
        yield


@functools.cache
def _read_scripts() -> dict[str, str]:
    """Return the source of each script, by name."""
    paths = sorted(STATIC_DIRECTORY.glob("*.js"))
    return {path.stem: read_static_file(path.name) for path in paths}
