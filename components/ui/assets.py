"""Serving the assembled assets, from the cache directory.

Streamlit's `static/` must be beside app.py, which may be read-only. The route for a custom
component's files can serve any directory, so the cache is declared as one.
"""

from streamlit.components import v1

from components.browser_python.assets.cache import MANIFEST_NAME, AssetName, get_asset_directory


def get_asset_url(name: AssetName) -> str:
    """Return the URL of the directory of the asset `name`, which must be ready.

    It ends with a slash. It is relative to the page, so it works under any base URL path.
    """
    directory = get_asset_directory(name)
    component = v1.declare_component("files", path=directory.parent)
    return f"component/{component.name}/{directory.name}/"


def get_python_manifest_url() -> str:
    """Return the URL for `runtime.start` in python_runtime.js. Its assets must be ready."""
    return get_asset_url("worker") + MANIFEST_NAME
