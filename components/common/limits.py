"""The fixed limits, each set above normal use. docs/limits.md lists them for hosts.

Each constant is a maximum, unless its comment says otherwise.
"""

from components.common.errors import WorkshopError

# Typed input
QUESTION_CHARS = 4_000
PROMPT_CHARS = 8_000
CURRENCY_CHARS = 5
CONVERSATION_TURNS = 1_000
CONVERSATION_CHARS = 1_000_000
EVALUATION_QUESTIONS = 50

# The shop's table
TABLE_ROWS = 10_000
ITEM_CHARS = 300
PRICE_LIST_MB = 20

# A pack's files for learners' programs
DATA_TABLES = 20
DATABASE_MB = 5
PROGRAM_DOCUMENTS_MB = 2  # of text, in all

# Web pages and documents
PAGE_MB = 5  # of an HTML, text or Markdown file
PAGE_DOWNLOAD_SECONDS = 15
DOCUMENT_MB = 50  # of a PDF or Word file
DOCUMENT_DOWNLOAD_SECONDS = 60
PDF_PAGES = 1_000
DOCUMENT_CHARS = 3_000_000  # of the text that is extracted from any of these
PASTED_CHARS = 1_000_000
SUMMARY_CALLS = 500  # model calls for one summary
USER_DOCUMENTS = 5  # added by one learner on the Documents page
SEARCH_CHUNKS = 6_000  # in all the documents of one search

# Model calls
MODEL_CALLS = 12  # in one run, including those after a pause
MODEL_READ_TIMEOUT_SECONDS = 120  # a laptop can take this long to load a model and read a prompt
MODEL_CALL_SECONDS = 300
MODEL_LIST_SECONDS = 5
REPLY_MB = 8
LEARNER_INPUT_TOKENS = 16_000  # in one request to the host's model
RECORDED_BODIES_MB = 2  # of compressed request and response bodies, for one session
MODEL_PULL_SECONDS = 12 * 3_600  # to download a model into Ollama
MODEL_PULL_PROGRESS_MB = 256  # of the progress events of one download

# Be the model
HUMAN_REPLY_SECONDS = 1_800  # that one model call waits for the learner
HUMAN_REPLY_CHARS = 8_000  # of a reply's text and tool calls
HUMAN_TOOL_CALLS = 10  # in one reply

# Learners' code
CODE_CHARS = 20_000
CODE_TOOLS = 12
CODE_SECONDS = 1  # for one call, excluding the time that it waits for a model
CODE_MEMORY_MB = 16
CODE_OUTPUT_CHARS = 20_000  # of a result, and separately of printed output
CODE_VARIABLES_MB = 2  # of the variables that persist between two calls
CODE_MESSAGES_CHARS = 200_000  # in one call of ask_model
SANDBOX_WORKERS = 6

# Programs that run in the browser
PROGRAM_CHARS = 50_000  # of one file
SAVED_PROGRAMS = 20  # in the Playground
SAVED_PROGRAMS_CHARS = 1_000_000  # of all of them, with their helper files
PROGRAM_MODEL_CALLS = 50  # chat and embedding calls in one run
PROGRAM_EMBEDDING_TEXTS = 256  # in one call
PROGRAM_TRACE_MB = 1  # of the tool results and graph events that one run records
BROWSER_PACKET_CHARS = 40_000  # stays below LARGE_INPUT_KB when it is escaped
BROWSER_MESSAGE_CHARS = 1_000_000  # of one request, event or result
BROWSER_PENDING_MB = 2  # of the requests that wait to be served
BROWSER_STREAM_MB = 50  # of everything that the browser sends in one run
BROWSER_SILENCE_SECONDS = 300  # after which a run whose page is not open is stopped

# The Project
PROJECT_VERSIONS = 10  # of a learner's own code, kept when a solution replaces it
PROJECT_OWN_CASES = 20  # added from the chat
PROJECT_CASE_CHARS = 20_000  # of one such case, as JSON
CASE_TRACES_MB = 1  # of the case runs that one session keeps for the inspector

# Ask for help
HELP_REQUESTS = 200  # waiting at the same time
HELP_NAME_CHARS = 60
HELP_TEXT_CHARS = 50_000  # of the code, and separately of the failure and of the trace

# Server resources
PARSER_SECONDS = 40  # of CPU time, to parse one file
PARSER_MEMORY_MB = 150  # of one parser process, including its libraries
MEMORY_BUDGET_MB = 650  # of the server and its parser processes; Community Cloud has 690
DISK_BUDGET_MB = 1_000  # of temporary files, above which large uploads are rejected
LARGE_INPUT_KB = 100  # a threshold: a smaller upload or widget value is always accepted
UPLOADS_IN_MEMORY = 2  # large uploads that are being passed to a page at the same time
CONCURRENT_JOBS = 2  # on the whole server
DISCONNECT_TIMEOUT_SECONDS = 15  # after which a disconnected browser's runs are stopped


def validate_length(name: str, text: str, maximum: int, next_step: str = "Shorten it.") -> None:
    """Raise `WorkshopError` if `text` has more than `maximum` characters. `name` labels it."""
    if len(text) > maximum:
        raise WorkshopError(
            f"{name} has {len(text):,} characters, and the limit is {maximum:,}.", next_step
        )


def validate_range(name: str, number: int, maximum: int, minimum: int = 1) -> None:
    """Raise `WorkshopError` unless `minimum <= number <= maximum`. `name` labels `number`."""
    if not minimum <= number <= maximum:
        raise WorkshopError(
            f"{name} is {number:,}.", f"Enter a number from {minimum} to {maximum:,}."
        )
