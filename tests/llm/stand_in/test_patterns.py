"""A schema's `pattern` is matched only if the match cannot backtrack exponentially."""

import pytest

from components.llm.stand_in.patterns import is_pattern_match


@pytest.mark.parametrize("pattern", [r"^[A-Z]\d{4}$", r"^(AB|A)\d+(-\d+)?$", r"(?x) A \d +"])
def test_simple_pattern_is_matched(pattern):
    assert is_pattern_match(pattern, "A1002")
    assert not is_pattern_match(pattern, "hat")


@pytest.mark.parametrize(
    "pattern", ["(a+)+$", "(?x) (a+) + $", "(?#[)(a+)+$(?#])", "(?=(a|aa)*$)", "a*a*a*a*a*$"]
)
def test_costly_pattern_is_refused_although_it_matches(pattern):
    assert not is_pattern_match(pattern, "aaa")


@pytest.mark.parametrize("pattern", ["(", "a{99999999999999999999}"])
def test_invalid_pattern_does_not_match(pattern):
    assert not is_pattern_match(pattern, "a")
