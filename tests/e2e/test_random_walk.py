"""Short walks by default. `make walk` takes long ones, from WALK_SEEDS and WALK_STEPS."""

import os

import pytest

from tests.support.browser import remove_jspi
from tests.support.random_walk.actions import RandomWalk
from tests.support.random_walk.expected_state import HOST_MODEL, PROVIDERS_BY_ROLE
from tests.support.runs import HOST_KEY
from tests.support.server import Server

SEEDS = os.environ.get("WALK_SEEDS", "1").split()
ACTION_COUNT = int(os.environ.get("WALK_STEPS", "30"))


@pytest.mark.timeout(20 * ACTION_COUNT)
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("role", PROVIDERS_BY_ROLE)
def test_screen_storage_and_request_agree_with_what_was_last_chosen(
    window, provider, browser_assets, tmp_path, role, seed
):
    settings = [
        f"OPENAI_API_KEY={HOST_KEY}",
        f"OPENAI_BASE_URL={provider.url}/v1",
        f"OPENAI_MODEL={HOST_MODEL}",
        "" if role == "host" else "WORKSHOP_PASSCODE=learn",
        "WORKSHOP_CALLS_PER_MINUTE=1000",
    ]
    (tmp_path / ".env").write_text("\n".join(settings))
    with Server(tmp_path) as server:
        walk = RandomWalk(
            window(server, prepare=remove_jspi), server, provider, role, f"{role} {seed}"
        )
        walk.take_actions(ACTION_COUNT)
