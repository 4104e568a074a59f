"""Numbers in an answer that have no source."""

import pytest

from components.harness.cases.grounding import find_unsourced_numbers


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("They cost ₹1,699.", ()),
        ("Rs.1699.00, or 1.699,00 as they write it in Berlin", ()),
        ("719.1 or 719,10 after 10% off", ()),
        ("That is 1,69,900 paise.", ("1,69,900",)),
        ("1. Pants: 1699\n2) More\n**3.** End", ()),
        ("There are 0 units.", ("0",)),
        ("Two pairs are 3,398, or 16.99 each", ("3,398", "16.99")),
        ("Sizes 10,1699 and 7", ("7",)),
    ],
)
def test_numbers_in_no_source_are_found(answer, expected):
    assert (
        find_unsourced_numbers(answer, ["With 10% off?", "It is ₹1699.", "Now ₹719.10."])
        == expected
    )
