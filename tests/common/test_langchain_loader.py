"""LangChain is imported only after `load_langchain`, which is safe in concurrent threads."""

import ast
import functools
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "app.py", *ROOT.glob("pages/*.py")]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in [*PAGES, *ROOT.glob("components/**/*.py")]
    if not path.is_relative_to(ROOT / "components/export/project/files")  # never run in the app
}
LOADERS = {"load_langchain", "preloading"}  # the latter calls it before a background job

# The first thread is blocked inside LangChain's import cycle until the second has started.
CONCURRENT_IMPORTS = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from components.common.langchain_loader import load_langchain

is_loading, is_second_started, importers = threading.Event(), threading.Event(), set()

def on_audit_event(event, arguments):
    if event == "import" and arguments[0].startswith("lang"):
        importers.add(threading.get_ident())
        if arguments[0].startswith("langchain_core.runnables"):
            is_loading.set()
            is_second_started.wait()

def import_first():
    load_langchain()
    from langchain_core.messages import trim_messages

def import_second():
    is_loading.wait()
    is_second_started.set()
    load_langchain()
    from langchain_core.runnables.config import RunnableConfig

sys.addaudithook(on_audit_event)
with ThreadPoolExecutor() as pool:
    for future in [pool.submit(import_first), pool.submit(import_second)]:
        future.result()
assert len(importers) == 1
"""
# Runs the import statements in sys.argv, and fails if they load another LangChain module.
LATE_IMPORTS = """
import sys
from components.common.langchain_loader import load_langchain

load_langchain()
loaded_names = set(sys.modules)
exec("\\n".join(sys.argv[1:]))
late_names = [name for name in sys.modules.keys() - loaded_names if name.startswith("lang")]
assert late_names == [], late_names
"""
MODEL_CLIENT_PACKAGES = ("langchain_ollama", "langchain_openai")


def list_imports(module, *, lazy):
    """Return `(bound name, imported module)` for the lazy or the eager top-level imports."""
    lazy_modules, imports = [], []
    for node in MODULES[module].body:
        match node:
            case ast.Assign(targets=[ast.Name("__lazy_modules__")]):
                lazy_modules = ast.literal_eval(node.value)
            case ast.Import() if bool(node.is_lazy) == lazy:
                imports += [(alias.asname or alias.name, alias.name) for alias in node.names]
            case ast.ImportFrom() if bool(node.is_lazy or node.module in lazy_modules) == lazy:
                for alias in node.names:
                    submodule = f"{node.module}.{alias.name}"
                    source = submodule if submodule in MODULES else node.module
                    imports.append((alias.asname or alias.name, source))
    return imports


@functools.cache
def imports_langchain(module):
    if module not in MODULES:
        return module.startswith(("langchain", "langgraph"))
    return any(imports_langchain(source) for _, source in list_imports(module, lazy=False))


def list_names(node):
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def list_definitions(tree):
    return [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]


def is_guarded(scope, scopes):
    """Return whether `scope` loads LangChain, or is private and all its callers in `scopes` do."""
    if list_names(scope) & LOADERS:
        return True
    name = getattr(scope, "name", "")
    callers = [other for other in scopes if other is not scope and name in list_names(other)]
    if not (name.startswith("_") and callers):
        return False
    return all(is_guarded(caller, scopes) for caller in callers)


def test_two_threads_can_load_langchain_concurrently():
    subprocess.run([sys.executable, "-c", CONCURRENT_IMPORTS], cwd=ROOT, check=True, timeout=120)


def test_load_langchain_loads_every_langchain_module_that_the_app_imports():
    statements = {
        ast.unparse(node).removeprefix("lazy ")
        for tree in MODULES.values()
        for node in tree.body
        if isinstance(node, ast.ImportFrom)
        and node.module.startswith("lang")
        and not node.module.startswith(MODEL_CLIENT_PACKAGES)
    }
    assert statements
    subprocess.run([sys.executable, "-c", LATE_IMPORTS, *statements], cwd=ROOT, check=True)


def test_no_page_imports_langchain_eagerly():
    pages = [module for module in MODULES if not module.startswith("components")]
    assert list(filter(imports_langchain, pages)) == []


def test_lazy_langchain_imports_are_used_only_after_load_langchain():
    unguarded = []
    for module, tree in MODULES.items():
        if imports_langchain(module):
            continue
        lazy_imports = list_imports(module, lazy=True)
        lazy_names = {name for name, source in lazy_imports if imports_langchain(source)}
        # A page calls `load_langchain` once, before any of its functions runs.
        scopes = list_definitions(tree) if module.startswith("components") else [tree]
        unguarded += [
            f"{module}.{getattr(scope, 'name', '')}"
            for scope in scopes
            if list_names(scope) & lazy_names and not is_guarded(scope, scopes)
        ]
    assert unguarded == []
