"""Compare a model's text with expected text, for cases, Evaluate and a pack's exercises."""

import re

PLURAL_ENDINGS = {"": ("s", "es"), "y": ("ies",), "f": ("ves",), "fe": ("ves",)}
# Not \w: a script with no spaces, such as Chinese, has no word boundaries to require.
WORD_CHARACTER = "[0-9a-zà-ɏа-я]"


def normalize_text(text: str) -> str:
    """Case-fold `text`, collapse its whitespace, and replace curly apostrophes."""
    return " ".join(text.casefold().replace("’", "'").split())


def get_noun_forms(name: str) -> set[str]:
    """Return `name`, normalized, with its possible plurals and singulars. An ID has one form."""
    name = normalize_text(name)
    forms = {name}
    if re.search(r"(?:^|[\s-])[^\W\d_]{3,}$", name):
        for singular, plurals in PLURAL_ENDINGS.items():
            for plural in plurals:
                if name.endswith(singular):
                    forms.add(name.removesuffix(singular) + plural)
                if name.endswith(plural):
                    forms.add(name.removesuffix(plural) + singular)
    return forms


def build_phrase_pattern(phrase: str, suffix_pattern: str = "") -> str:
    """Return a regex for the normalized `phrase`, outside any longer word or number."""
    start = f"(?<!{WORD_CHARACTER})" if re.match(WORD_CHARACTER, phrase) else ""
    if phrase[-1].isdecimal():
        return rf"{start}{re.escape(phrase)}(?!{WORD_CHARACTER}|[.,]\d*[1-9])"
    end = f"{suffix_pattern}(?!{WORD_CHARACTER})" if re.match(WORD_CHARACTER, phrase[-1]) else ""
    return f"{start}{re.escape(phrase)}{end}"
