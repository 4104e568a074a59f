"""The Documents page, through AppTest, and its downloaded program."""

import gc
import io
import threading
import weakref

import httpx2
import pytest

from components.classroom.budget import BUDGET
from components.common import limits
from components.extraction.upload import UploadedDocument
from components.lessons.documents.library import Library
from components.lessons.documents.run import ADD_DOCUMENT_BATCH, start_adding_document
from components.lessons.documents.search import Search, list_sent_passages
from components.llm import stand_in
from components.runtime.runs.exchanges import list_exchanges
from tests.support.downloads import build_zip_files, run_python, write_files
from tests.support.model_server import build_error_response, build_text_response
from tests.support.pdfs import SCANNED_PAGE, build_pdf
from tests.support.runs import HOST_KEY
from tests.support.waiting import wait_until

POLICY_QUESTION = "What's your return policy?"
REPORT_QUESTION = "Where is the zeppelin moored?"
REPORT = build_pdf(
    "The lighthouse is red.", "", SCANNED_PAGE, "The zeppelin is moored at pier nine."
)


@pytest.fixture
def embedding_provider(host_provider, monkeypatch):
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "embedder")
    return host_provider


def ask_question(page, question):
    """Ask `question`, and return its turn."""
    return page.ask(question).get_turns(page.page)[-1]


def start_upload(page, name, data):
    start_adding_document(page.session, UploadedDocument(name, io.BytesIO(data)).extract_text)


def add_file(page, name, data):
    start_upload(page, name, data)
    return page.run()


def add_url(page, url):
    page.get_widget("document_address").set_value(url)
    return page.click_key("add_url")


def get_user_documents(page):
    return page.session.get_transient(Library).user_documents


def deselect_pack_documents(page):
    for name in ("1-how-bread-rises.html", "2-shop-handbook.md"):
        page.fill(f"searched.{name}", False)


def list_embedded_texts(requests):
    return [text for request in requests for text in request.body["input"]]


def write_download(page, directory, extra_files):
    write_files(build_zip_files(session=page.session) | extra_files, directory)


def test_guide_can_be_completed_on_the_stand_in(tab):
    page = tab("documents").fill("retrieval", False)
    answer = ask_question(page, POLICY_QUESTION).answer
    assert "30 days" not in answer
    assert "real model" not in answer
    assert page.completed_steps == {"no-retrieval"}

    assert "within 30 days" in ask_question(page.fill("retrieval", True), POLICY_QUESTION).answer
    assert "Sources retrieved: 2-shop-handbook.md" in page.text
    assert "Embeddings by the stand-in, which matches words" in page.text
    assert "tiny-chunks" not in page.completed_steps

    turn = ask_question(page.fill("chunk_size", 60), POLICY_QUESTION)
    assert max(len(passage.text) for passage in list_sent_passages(turn)) <= 60

    page.fill("chunk_size", 400).select_step("unanswered").ask(POLICY_QUESTION)
    assert "unanswered" not in page.completed_steps
    assert "do not say" in ask_question(page, "Who won the last World Cup?").answer

    page.select_step("other-words").ask("Can I get my money back?")
    add_file(page, "notes.txt", b"The zeppelin is blue.").ask("What colour is the zeppelin?")
    assert len(page.completed_steps) == 6


def test_model_receives_the_passages_that_are_shown(tab):
    page = tab("documents").fill("results", 2)
    turn = ask_question(page, "How long does delivery take?")
    (search,) = turn.get_steps(Search)
    first, second = search.passages
    assert first.score >= second.score
    passages = [f"[{passage.source}]\n{passage.text}" for passage in list_sent_passages(turn)]
    assert list_exchanges(turn)[-1].body["messages"][-1]["content"] == "\n\n".join(passages)
    assert page.reload().get_turns("documents")[-1].get_steps(Search) == [search]


def test_pdf_passage_has_its_page_number_and_the_download_gives_the_same_answer(tab, tmp_path):
    page = add_file(tab("documents"), "report.pdf", REPORT)
    turn = ask_question(page, REPORT_QUESTION)
    assert list_sent_passages(turn)[0].source == "report.pdf, page 4"
    assert "pier nine" in turn.answer
    assert "1 of the PDF's 4 pages, which are scans or images (page 3)" in page.text

    write_download(page, tmp_path / "zip", {"tea.md": "Oolong is green."})
    questions = [REPORT_QUESTION, "Is oolong green?"]
    output = run_python(tmp_path / "zip", "stand_in.py ask_documents.py tea.md", questions)
    assert turn.answer in output
    assert "[tea.md]" in output


def test_user_document_is_private_and_is_freed_when_removed(tab):
    page = add_file(tab("documents"), "report.pdf", REPORT)
    assert "pier" not in ask_question(tab("documents"), REPORT_QUESTION).answer
    document_reference = weakref.ref(get_user_documents(page)["report.pdf"])
    assert "pier" not in ask_question(page.click_key("remove.report.pdf"), REPORT_QUESTION).answer
    gc.collect()
    assert document_reference() is None


def test_only_the_host_can_add_a_local_url(tab, site, monkeypatch):
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "teach")
    url = site(lambda request: request.reply(b"Oolong is steeped for four minutes.")) + "/tea.txt"
    visitor = add_url(tab("documents"), url)
    assert get_user_documents(visitor) == {}
    assert "private or local" in visitor.text
    host = add_url(tab("documents", "teach"), url)
    assert "four minutes" in ask_question(host, "How long is oolong steeped?").answer


def test_pages_with_the_same_title_are_separate_and_can_be_added_again(tab, site, monkeypatch):
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "teach")
    url = site(lambda request: request.reply(b"<html><title>Tea</title><p>Oolong.</p></html>"))
    page = tab("documents", "teach")
    add_url(page, f"{url}/a")
    add_url(page, f"{url}/b")
    add_url(page.click("Remove"), f"{url}/b")
    assert [name[-2:] for name in get_user_documents(page)] == ["/a", "/b"]


def test_exceeded_limits_are_reported_and_keep_existing_documents(tab, monkeypatch):
    monkeypatch.setattr(limits, "USER_DOCUMENTS", 1)
    page = add_file(tab("documents"), "a.txt", b"One. " * 999)
    assert "Remove one first" in add_file(page, "b.txt", b"Two").text
    assert list(get_user_documents(page)) == ["a.txt"]
    assert "is empty" in add_file(page, "a.txt", b"").text
    assert "from 20 to 2,000" in page.fill("chunk_size", 5).ask(POLICY_QUESTION).text

    monkeypatch.setattr(limits, "SEARCH_CHUNKS", 100)
    turn = ask_question(page.fill("chunk_size", 20), POLICY_QUESTION)
    assert "limit of 100 chunks" in turn.failure.cause


def test_pack_documents_are_embedded_once_with_the_shared_key_and_budget(tab, embedding_provider):
    first_page = tab("documents", "learn")
    first_turn = ask_question(first_page, POLICY_QUESTION)
    first_request_count = len(embedding_provider.embedding_requests)
    assert "30 days" in ask_question(tab("documents", "learn"), POLICY_QUESTION).answer

    requests = embedding_provider.embedding_requests
    assert list_embedded_texts(requests[first_request_count:]) == [POLICY_QUESTION]
    assert {request.headers["authorization"] for request in requests} == {f"Bearer {HOST_KEY}"}
    assert {request.body["model"] for request in requests} == {"embedder"}

    quota = first_page.session.access.settings.quota
    used_tokens = quota.daily_tokens - BUDGET.get_remaining_tokens(quota)
    assert used_tokens > 2 * sum(first_turn.tokens) + 500
    BUDGET.set_paused(True)
    assert "paused" in add_file(first_page, "a.txt", b"Kites fly.").text


def test_each_embedding_model_has_its_own_vectors(tab, embedding_provider):
    page = add_file(tab("documents"), "a.txt", b"Kites fly high.").fill("passcode", "teach")
    for model in ("first", "second"):
        turn = ask_question(page.fill("embedding_model_openai", model), "Do kites fly?")
        requests = embedding_provider.embedding_requests
        model_requests = [request for request in requests if request.body["model"] == model]
        assert "Kites fly high." in list_embedded_texts(model_requests)
        assert turn.get_steps(Search)[0].embedder == model


def test_stand_in_embeds_if_the_server_has_no_embedding_model(tab, host_provider):
    assert "matches words" in tab("documents", "learn").ask(POLICY_QUESTION).text
    assert host_provider.embedding_requests == []


def test_preflight_finds_and_names_the_ollama_embedding_model(tab, host_provider, monkeypatch):
    host_provider.ollama_models.append("embedder")
    monkeypatch.setenv("WORKSHOP_PROVIDER", "ollama")
    monkeypatch.setenv("OLLAMA_HOST", host_provider.url)
    monkeypatch.setenv("OLLAMA_MODEL", "able")
    assert "embeddings by embedder" in tab("room", "teach", show="Preflight").click("Run each").text
    assert {request.path for request in host_provider.embedding_requests} == {"/api/embed"}


def test_embedding_errors_are_reported(tab, embedding_provider):
    model_not_found = build_error_response(404, "No embedder here", code="model_not_found")
    cases = [
        (model_not_found, "has no model embedder"),
        (httpx2.Response(200, json={"data": []}), "not one vector for each text"),
        (httpx2.Response(200, text="hello"), "not one vector for each text"),
    ]
    page = tab("documents", "teach")
    for response, expected_message in cases:
        embedding_provider.enqueue(response)
        assert expected_message in add_file(page, "a.txt", b"Kites fly.").text


def test_stopped_embedding_resumes_at_the_next_question(tab, embedding_provider):
    resume = threading.Event()

    def respond_after_resume(request):
        resume.wait(30)
        return stand_in.handle_request(request)

    page = tab("documents", "teach")
    embedding_provider.enqueue(stand_in.handle_request, respond_after_resume)
    text = "\n\n".join(f"Kite {n} " + "flies " * 60 for n in range(200))
    start_upload(page, "a.txt", text.encode())
    batch = page.session.batches[ADD_DOCUMENT_BATCH]
    wait_until(lambda: len(embedding_provider.embedding_requests) == 2)
    assert batch.runs[0].progress.text == "Embedding a.txt: 64 of 200 chunks"

    batch.stop()
    resume.set()
    assert "Stopped." in page.run().text
    assert "Stopped." not in page.ask("Which kite flies?").text
    texts = list_embedded_texts(embedding_provider.embedding_requests)
    numbers = [int(text.split()[1]) for text in texts if text.startswith("Kite ")]
    assert set(numbers) == set(range(200))
    assert numbers.count(0) == 1  # only the batch that Stop interrupted may be sent again


def test_answer_without_a_passage_has_a_warning(tab):
    page = tab("documents")
    deselect_pack_documents(page)
    assert "No passage was found" in page.ask(POLICY_QUESTION).text


def test_answer_without_a_search_has_a_warning(tab, host_provider):
    host_provider.enqueue(build_text_response("You have 90 days."))
    assert "did not search" in tab("documents", "learn").ask(POLICY_QUESTION).text


def test_chinese_is_searched_without_an_embedding_model(tab):
    text = "图书馆每天早上八点开门，晚上十点关门。\n\n" + "借书需要出示学生证，过期要交罚款。" * 30
    page = add_file(tab("documents"), "library.txt", text.encode())
    assert ask_question(page, "图书馆几点开门").answer.startswith('"图书馆每天早上八点开门')


def test_search_tool_describes_the_selected_documents(tab, tmp_path):
    page = tab("documents")

    def get_tool_description():
        request_body = list_exchanges(ask_question(page, POLICY_QUESTION))[0].body
        return request_body["tools"][0]["function"]["description"]

    assert "Return policy, Delivery, Opening hours" in get_tool_description()
    deselect_pack_documents(page)
    add_file(page, "kites.md", b'# Kites\n\nThey fly.\n\n## "Box" kites\n\nThey are square.')
    expected = 'Search these documents: kites.md (Kites, "Box" kites)'
    assert get_tool_description() == expected

    script = "import ask_documents; print(ask_documents.search_documents.description)"
    write_download(page, tmp_path / "zip", {"describe.py": script})
    assert expected in run_python(tmp_path / "zip", "stand_in.py describe.py", [])


@pytest.mark.parametrize(
    ("lesson", "toggle_key", "program"),
    [("shop", "search", "shop_agent.py"), ("tools", "tool_on.search_documents", "tool_agent.py")],
)
def test_another_lesson_can_enable_the_search_tool(tab, tmp_path, lesson, toggle_key, program):
    page = add_file(tab("documents"), "a.txt", b"Kites cost nothing to park.").switch_page(lesson)
    assert "30 days" not in ask_question(page, POLICY_QUESTION).answer
    assert "30 days" in ask_question(page.fill(toggle_key, True), POLICY_QUESTION).answer
    assert "Sources retrieved" in page.text
    write_download(page, tmp_path / "zip", {})
    assert "30 days" in run_python(tmp_path / "zip", f"stand_in.py {program}", [POLICY_QUESTION])
