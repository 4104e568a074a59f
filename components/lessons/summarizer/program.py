# /// script
# requires-python = ">=3.15"
# dependencies = ["langchain>=1.7,<2", "langchain-openai", "python-dotenv", "httpx", "trafilatura", "urllib3[socks]"]
# ///
"""Summarize the URL or text file that is given as an argument, or else a sample text."""

import sys
from pathlib import Path

import httpx
from dotenv import load_dotenv
from langchain.chat_models import init_chat_model
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from summarize_helpers import summarize_in_parts
from trafilatura import extract

TEMPLATE = "Write a short, friendly summary of this web page:\n\n{website}"
VARIABLES = {}  # a value for each template variable other than {website}
PART_SIZE = 100000  # the maximum characters in one call: a longer text is summarized in parts
SAMPLE_TEXT = "Bread rises because yeast fills the dough with gas. Gluten keeps the gas inside."
USER_AGENT = "AgentWorkshop/0.1 (a LangChain class; reads one page)"  # some sites require one

# 1. Create the model. Its API key comes from a file named .env.
load_dotenv()
model = init_chat_model("openai:gpt-6-luna", temperature=0.3, reasoning_effort="none")

# 2. Build the chain. Read | as "then".
prompt = ChatPromptTemplate.from_template(TEMPLATE)
parser = StrOutputParser()
chain = prompt | model | parser


# 3. Python loads the text, because a model cannot open a URL or a file.
def load_text(source: str) -> str:
    if not source.startswith(("http://", "https://")):
        return Path(source).read_text(encoding="utf-8-sig")
    response = httpx.get(source, headers={"User-Agent": USER_AGENT}, follow_redirects=True, timeout=15)
    response.raise_for_status()
    content_type = response.headers.get("content-type", "")
    if content_type.startswith(("text/plain", "text/markdown")):
        return response.text
    return extract(response.content) or ""  # the main text of the page, without HTML and menus


# 4. Invoke the chain, with a value for each template variable.
def summarize_text(text: str) -> str:
    output = chain.invoke({"website": text, **VARIABLES})
    if isinstance(output, str):
        return output
    return output.text  # without the parser, the output is an AIMessage


if __name__ == "__main__":
    source = " ".join(sys.argv[1:])
    text = SAMPLE_TEXT
    if source:
        try:
            text = load_text(source)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            sys.exit(f"Cannot read {source}: {error}")
    if not text.strip():
        sys.exit(f"No text was found in {source}.")

    summary = summarize_in_parts(text, PART_SIZE, summarize_text)
    print(summary)
