import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import requests

logger = logging.getLogger("classifier")
logging.basicConfig(stream=sys.stdout, format="%(levelname)s %(message)s")
BASE_URL = os.getenv("OPENAI_BASE_URL", "https://api.openai.com/v1")


def classify_review(review):
    response = requests.post(
        f"{BASE_URL}/chat/completions",
        headers={"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"},
        json={"model": "gpt-4o-mini", "messages": [{"role": "user", "content": review}]},
        timeout=30,
    )
    response.raise_for_status()
    return response.json()["choices"][0]["message"]["content"]


with ThreadPoolExecutor(max_workers=3) as executor:
    for label in executor.map(classify_review, ["Great!", "Too slow.", "It broke."]):
        logger.warning(label)
