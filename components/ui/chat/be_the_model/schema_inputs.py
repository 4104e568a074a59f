"""Inputs for a JSON object, generated from its schema."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import streamlit as st

from components.common.errors import WorkshopError
from components.llm.json_schema import (
    STRING_FORMATS,
    ValueSchema,
    format_json,
    parse_value,
    resolve_schema,
    validate_bounds,
)
from components.ui.markdown import escape_markdown, format_excerpt
from components.ui.session import get_session

# Past either limit, an object or a list is typed as JSON. This bounds a recursive schema.
MAX_DEPTH = 5
MAX_INPUTS = 100
MAX_LIST_ITEMS = 20
MAX_DESCRIPTION_CHARS = 300

OMITTED = sentinel("OMITTED")  # the value of an input that is empty or invalid


class InputPath(NamedTuple):
    """The position of a value in the form."""

    key: str  # of its widget
    label: str  # its property's name, or its position in a list
    name: str  # its full path, for error messages
    is_required: bool = True
    depth: int = 0

    def create_child(self, key: object, label: str, *, is_required: bool = True) -> InputPath:
        name = f"{self.name} > {label}"
        return InputPath(f"{self.key}.{key}", label, name, is_required, self.depth + 1)


class SchemaInputs:
    """Renders the inputs for the object that `schema` describes, when it is created.

    `value` is the parsed object, and is valid only if `errors` is empty. `name` starts each error
    message. Each input is saved in `draft`, under a widget key that starts with `key`.
    """

    def __init__(self, schema: dict[str, Any], name: str, key: str, draft: dict[str, Any]) -> None:
        self.errors: list[str] = []
        self._root = schema
        self._draft = draft
        self._input_count = 0
        path, resolved = InputPath(key, name, name), resolve_schema(schema, schema)
        if self._has_property_inputs(resolved, path):
            self.value: Any = self._render_properties(resolved, path)
        else:
            self.value = self._render_value(ValueSchema("object"), path)

    def _render_value(self, schema: ValueSchema, path: InputPath) -> object:
        """Return the value at `path`. If it is empty: null if it is required, or else `OMITTED`."""
        self._input_count += 1
        is_optional = schema.nullable or not path.is_required
        try:
            value = self._render_input(schema, path, is_optional)
        except WorkshopError as error:
            self.errors.append(str(error))
            return OMITTED
        if value is OMITTED and not is_optional:
            self.errors.append(f"{path.name} is required.")
        return None if value is OMITTED and path.is_required else value

    def _render_input(self, schema: ValueSchema, path: InputPath, is_optional: bool) -> object:
        label = _format_label(schema, path, is_optional)
        if schema.enum:
            texts = [item if isinstance(item, str) else format_json(item) for item in schema.enum]
            index = self._render_select(label, texts, path, is_optional)
            return OMITTED if index is None else schema.enum[index]
        if schema.any_of and self._has_capacity(len(schema.any_of), path):
            return self._render_alternatives(label, schema, path, is_optional)
        if self._has_property_inputs(schema, path):
            return self._render_object(label, schema, path, is_optional)
        if schema.type == "array" and schema.items and self._has_capacity(1, path):
            return self._render_list(label, schema, path, is_optional)
        text = self._render_widget(st.text_input, label, path, placeholder=_get_example(schema))
        if not text.strip():
            return OMITTED
        return parse_value(path.name, get_session().redact_keys(text), schema)

    def _render_properties(self, schema: ValueSchema, path: InputPath) -> dict[str, object]:
        values = {}
        for index, (name, raw_schema) in enumerate((schema.properties or {}).items()):
            child = path.create_child(index, name, is_required=name in schema.required)
            values[name] = self._render_value(resolve_schema(raw_schema, self._root), child)
        return {name: value for name, value in values.items() if value is not OMITTED}

    def _render_object(
        self, label: str, schema: ValueSchema, path: InputPath, is_optional: bool
    ) -> object:
        with st.container(border=True, gap="xsmall"):
            if not is_optional:
                st.markdown(label)
            elif not self._render_widget(st.checkbox, f"Include {label}", path, default=False):
                return OMITTED
            return self._render_properties(schema, path)

    def _render_list(
        self, label: str, schema: ValueSchema, path: InputPath, is_optional: bool
    ) -> object:
        item_ids: list[int] = self._draft.setdefault(path.key, [] if is_optional else [0])
        item_schema = resolve_schema(schema.items, self._root)
        items = []
        with st.container(border=True, gap="xsmall"):
            st.markdown(label)
            for number, item_id in enumerate(item_ids, 1):
                child = path.create_child(item_id, f"item {number}")
                with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
                    items.append(self._render_value(item_schema, child))
                    render_remove_button(child.key, item_ids, item_id)
            st.button(
                "Add an item",
                key=f"{path.key}.add",
                icon=":material/add:",
                size="small",
                disabled=len(item_ids) >= MAX_LIST_ITEMS,
                on_click=lambda: item_ids.append(generate_id(self._draft)),
            )
        if is_optional and not items:
            return OMITTED
        name = f"The number of items in {path.name}"
        validate_bounds(name, len(items), schema.min_items, schema.max_items)
        return items

    def _render_alternatives(
        self, label: str, schema: ValueSchema, path: InputPath, is_optional: bool
    ) -> object:
        """Render a selector for the alternatives of `schema`, and the selected one's inputs."""
        alternatives = [resolve_schema(other, self._root) for other in schema.any_of]
        names = [other.title or other.type_name for other in alternatives]
        with st.container(border=True, gap="xsmall"):
            index = self._render_select(label, names, path, is_optional)
            if index is None:
                return OMITTED
            child = path.create_child(index, names[index])._replace(name=path.name)
            return self._render_value(alternatives[index], child)

    def _render_select(
        self, label: str, texts: Sequence[str], path: InputPath, is_optional: bool
    ) -> int | None:
        """Return the index of the selected text. A single required option is preselected."""
        default = 0 if len(texts) == 1 and not is_optional else None
        empty_text = "(omit)" if is_optional else "(select one)"
        options = [None, *range(len(texts))]
        index: int | None = st.selectbox(
            label,
            options,
            options.index(self._draft.get(path.key, default)),
            format_func=lambda option: empty_text if option is None else texts[option],
            key=path.key,
        )
        self._draft[path.key] = index
        return index

    def _render_widget(
        self,
        widget: Callable[..., Any],
        label: str,
        path: InputPath,
        default: object = "",
        **kwargs: Any,
    ) -> Any:
        value = widget(label, self._draft.get(path.key, default), key=path.key, **kwargs)
        self._draft[path.key] = value
        return value

    def _has_property_inputs(self, schema: ValueSchema, path: InputPath) -> bool:
        properties = schema.properties
        return properties is not None and self._has_capacity(len(properties), path)

    def _has_capacity(self, input_count: int, path: InputPath) -> bool:
        return path.depth < MAX_DEPTH and self._input_count + input_count <= MAX_INPUTS


def generate_id(draft: dict[str, Any]) -> int:
    """Return an id that `draft` has never used, so that a new entry starts with empty inputs."""
    next_id: int = draft.get("last_id", 0) + 1
    draft["last_id"] = next_id
    return next_id


def render_remove_button[T](key: str, entries: list[T], entry: T) -> None:
    """Render a button that removes `entry` from `entries`. A repeated click does nothing."""

    def remove_entry() -> None:
        entries[:] = [other for other in entries if other != entry]

    st.button("Remove", key=f"{key}.remove", type="tertiary", size="small", on_click=remove_entry)


def _format_label(schema: ValueSchema, path: InputPath, is_optional: bool) -> str:
    details = f"{schema.type_name}, optional" if is_optional else schema.type_name
    description = format_excerpt(" ".join(schema.description.split()), MAX_DESCRIPTION_CHARS)
    return f"**{escape_markdown(path.label)}** :gray[({escape_markdown(details)})] {description}"


def _get_example(schema: ValueSchema) -> str:
    """Return the placeholder of a text input: the default, or else an example of the format."""
    if schema.default is not None:
        return f"Default: {format_json(schema.default)[:MAX_DESCRIPTION_CHARS]}"
    if schema.format in STRING_FORMATS:
        return STRING_FORMATS[schema.format][1]
    return "JSON" if schema.type in ("object", "array") else ""
