"""Make text safe for Streamlit's Markdown, which loads images and has syntax of its own.

`sanitize_markdown` parses an answer and serializes it again with all text escaped. The browser then
sees only markup that this module wrote, even if the original was nested or truncated.
"""

import re
import unicodedata
from functools import cache

lazy from markdown_it import MarkdownIt
lazy from markdown_it.rules_inline import StateInline
lazy from markdown_it.token import Token
lazy from markdown_it.tree import SyntaxTreeNode

# Streamlit replaces arrows and :shortcodes: after it has removed backslashes. An empty span splits
# them, and adds no character to the displayed or copied text.
_EMPTY_SPAN = ":color[]"
_MARKUP_PATTERN = re.compile(
    r"""
      (?P<arrow> (?<!\S) (?: <-> | -> | <- | -- | [<>~]= ) (?= \s | $ | www | http ) )
    | (?P<shortcode> : (?= [\w+-]+: | material/ ) )
    | [\\`*\[\]<|~$]
    | (?<![^\W_]) _ | _ (?![^\W_])      # not the one in get_price
    | : (?=\S) | (?<=www) \.            # directives; bare links, which would show backslashes
    | & (?= \#? \w+ ; )
    | (?<!\S) \# | ^ [-+=>]
    | (?P<number> ^ \d+ ) [.)] (?!\S)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ARITHMETIC_PATTERN = re.compile(
    r"""
      (?<=[\w)]) \* (?=[\w(]) | (?<=[\d)]) \*\* (?=\d)
    | \\\( .{1,1000}? \\\) | \\\[ .{1,1000}? \\\]
    """,
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}


def escape_markdown(text: str) -> str:
    """Return Markdown that displays `text` literally, without its surrounding whitespace."""
    lines = (_escape(line.rstrip().expandtabs(4)) for line in text.strip().splitlines())
    markdown = re.sub(r"(?m)^ | (?= )", "&nbsp;", "\\\n".join(lines))
    if markdown and unicodedata.category(markdown[0]) == "So":
        return _EMPTY_SPAN + markdown  # `st.error` would use a leading emoji as its icon
    return markdown


def escape_with_code_spans(text: str) -> str:
    """Escape `text`, and show each part between two backticks as code."""
    markdown = ""
    for index, part in enumerate(re.split(r"`([^`\n]+)`", text)):
        if index % 2:
            markdown += format_inline_code(part)
        else:  # `escape_markdown` removes the spaces that separate it from the code
            markdown += (
                " " * part.startswith(" ") + escape_markdown(part) + " " * part.endswith(" ")
            )
    return markdown


def format_excerpt(text: str, max_characters: int) -> str:
    """Truncate `text` to `max_characters` with an ellipsis, and escape it."""
    return escape_markdown(text if len(text) <= max_characters else f"{text[:max_characters]}…")


def sanitize_markdown(text: str) -> str:
    """Keep the formatting of `text`, turn its images into links, and escape everything else."""
    tokens = _get_parser().parse(text)
    for token in tokens:
        if token.children:
            token.content, token.children = _format_inline(token.children), None
    markdown = _format_blocks(SyntaxTreeNode(tokens).children)
    # Streamlit rewrites this even in code, where only an invisible character can stop it.
    return markdown.replace(":material/", ":\N{WORD JOINER}material/")


def format_inline_code(text: str) -> str:
    """Return `text` as one inline code span, with line breaks replaced by spaces."""
    return sanitize_markdown(_format_code_span(" ".join(text.splitlines()), in_link=False))


def _escape(text: str) -> str:
    """Escape each character of `text` that Markdown or Streamlit would read as markup."""

    def escape_match(match: re.Match[str]) -> str:
        if match["arrow"]:
            return _EMPTY_SPAN.join(f"\\{sign}" for sign in match[0])
        return f"{match['number'] or ''}\\{match[0][-1]}{_EMPTY_SPAN if match['shortcode'] else ''}"

    return _MARKUP_PATTERN.sub(escape_match, text)


@cache
def _get_parser() -> MarkdownIt:
    parser = MarkdownIt("js-default").disable(["entity", "reference"])
    parser.inline.ruler.before("escape", "arithmetic", _parse_arithmetic)
    return parser


def _parse_arithmetic(state: StateInline, silent: bool) -> bool:
    """Parse the asterisks in 2*3*4, and a formula in LaTeX brackets, as text and not as markup."""
    match = _ARITHMETIC_PATTERN.match(state.src, state.pos, state.posMax)
    if match:
        state.pos = match.end()
        state.pending += "" if silent else match[0].replace("\n", " ")
    return bool(match)


def _format_inline(tokens: list[Token]) -> str:
    """Serialize inline `tokens` as Markdown, with text escaped and images turned into links."""
    markdown = ""
    link_urls: list[str] = []
    for token in tokens:
        if token.type in ("link_open", "image") and markdown.endswith("!"):
            markdown = markdown[:-1] + "\\!"  # "!" before a link would make it an image
        match token.type:
            case "text":
                markdown += _escape(token.content)
            case "code_inline":
                markdown += _format_code_span(token.content, in_link=bool(link_urls))
            case "softbreak":
                markdown += "\n"
            case "hardbreak":
                markdown += "\\\n"
            case "link_open":
                link_urls.append(str(token.attrs["href"]))
                markdown += "["
            case "link_close":
                markdown += f"](<{link_urls.pop()}>)"
            case "image":
                label = _escape(" ".join(token.content.split()) or "image")
                markdown += label if link_urls else f"[{label}](<{token.attrs['src']}>)"
            case _:
                markdown += token.markup
    return markdown


def _format_code_span(code: str, *, in_link: bool) -> str:
    """Wrap `code` in backticks, or escape it as text if a code span cannot contain it."""
    # Table cells and link labels are parsed before code spans, so these would end a span early.
    if "\\|" in code or (in_link and "]" in code):
        return _escape(code.strip())
    backticks = _build_backticks(code, min_length=1)
    padding = " " if code.strip(" ") and code != code.strip("` ") else ""
    return f"{backticks}{padding}{code}{padding}{backticks}"


def _build_backticks(code: str, *, min_length: int) -> str:
    """Return at least `min_length` backticks, and more than any run of them in `code`."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", code))])


def _format_blocks(nodes: list[SyntaxTreeNode]) -> str:
    markdown = ""
    for node in nodes:
        if markdown:
            markdown += "\n" if _is_tight(node) else "\n\n"
        markdown += _format_block(node)
    return markdown


def _is_tight(node: SyntaxTreeNode) -> bool:
    """Return True if `node` is a list or list item that needs no blank line above it.

    Every other block gets a blank line, because parsers disagree on those cases.
    """
    if node.type.endswith("_list"):
        previous = node.previous_sibling
        return bool(previous and previous.hidden) and _is_tight(node.children[0])
    return node.type == "list_item" and any(first.hidden for first in node.children[:1])


def _format_block(node: SyntaxTreeNode) -> str:
    """Serialize the block-level `node` as Markdown."""
    match node.type:
        case "inline":
            return node.content
        case "heading":
            return "#" * int(node.tag[1]) + " " + _format_blocks(node.children).replace("\n", " ")
        case "fence" | "code_block":
            return _format_fence(node.content, node.info)
        case "blockquote":
            return "> " + _format_blocks(node.children).replace("\n", "\n> ")
        case "list_item":
            marker = f"{int(node.info) if node.info else ''}{node.markup} "
            return marker + _format_blocks(node.children).replace("\n", "\n" + " " * len(marker))
        case "table":
            return _format_table(
                [row.children for section in node.children for row in section.children]
            )
        case "hr":
            return "___"
        case _:
            return _format_blocks(node.children)


def _format_fence(code: str, info: str) -> str:
    """Return a fenced code block. Streamlit would draw math and Mermaid, so they become text."""
    language = re.split(r"[^a-z0-9]", info.strip().lower())[0]
    if language in ("math", "mermaid"):
        language = "text"
    backticks = _build_backticks(code, min_length=3)
    return "\n".join([backticks + language, code.removesuffix("\n"), backticks])


def _format_table(rows: list[list[SyntaxTreeNode]]) -> str:
    # Pipes in text are already escaped. Pipes in code need escaping only inside a table.
    cells = [[re.sub(r"(?<!\\)\|", r"\\|", _format_block(cell)) for cell in row] for row in rows]
    delimiters = [_ALIGNMENTS.get(str(cell.attrs.get("style")), "---") for cell in rows[0]]
    return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], delimiters, *cells[1:]])
