import pytest

from repolake.catalog.errors import UsageError
from repolake.catalog.settings import Settings
from repolake.pipelines.scan import scan
from tests.stages import embedding_server
from tests.stages.documents.samples import pdf, picture, png, workbook

FILES = {
    "manual.pdf": pdf("Welcome aboard.", "The ballast pump must be drained before the winter.\nThen oil it."),
    "scan.pdf": pdf("Cover letter", picture("Harbour permit", (900, 120))),
    "locked.pdf": pdf("ballast", password="p"),
    "costs.xlsx": workbook(Fuel=[["diesel", 40]], Parts=[["impeller", 3]]),
    "docs/guide.md": "# Guide\n\nThe keel is inspected by a diver in the spring of every year.\n\nSo is the ballast.\n",
    "templates/base.html": "{% block ballast %}{% endblock %}",
    "empty.txt": "",
    "export.csv": b"a\0b",
    "icon.png": png(picture("", (32, 32))),
    "pump.py": "def drain_ballast_pump():\n    pass\n",
}


@pytest.fixture(scope="module")
def boat(open_repo):
    return open_repo(FILES)


def test_search_gives_the_path_and_page_of_documents_only(boat):
    assert boat.rows("search_documents", "path", "page", "line", query="draining the ballast pump") == [
        ("manual.pdf", 2, 1),
        ("docs/guide.md", None, 5),
    ]
    assert boat.rows("search_documents", "path", query="ballast", path="docs", scope="repo") == [("docs/guide.md",)]
    assert boat.rows("search_documents", "path", query="ballast", scope="web") == []


def test_search_says_what_it_cannot_see(boat):
    text = boat.text("search_documents", query="harbour permit")
    assert "0 passages" in text and "1 could not be read" in text
    assert text.count("await OCR") + text.count("not yet read by OCR") == 1


def test_a_wrong_scope_is_named(boat):
    with pytest.raises(UsageError, match="'scope' must be"):
        boat.text("search_documents", query="a", scope="docs")
    assert "nothing is crawled under" in boat.text("search_documents", query="a", scope="web:example.invalid")


def test_get_reads_a_page_or_goes_on_from_an_offset(boat):
    assert (
        boat.text("document_get", path="./manual.pdf", page=1) == "manual.pdf: page 1 of 2\n[page 1]\nWelcome aboard."
    )
    first = boat.json("document_get", path="manual.pdf", limit=2)
    assert (first["pages"], first["language"], first["next_offset"]) == (2, "eng", 2)
    assert "ballast pump" in first["keywords"]
    assert boat.rows("document_get", "page", "line", "content", path="manual.pdf", offset=3) == [(2, 3, "Then oil it.")]
    assert "[page 2, Parts]\n| impeller | 3 |" in boat.text("document_get", path="costs.xlsx")


def test_get_describes_prose_too(boat):
    guide = boat.json("document_get", path="docs/guide.md")
    assert (guide["mime"], guide["total"]) == ("text/markdown", 5) and "keel" in guide["summary"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"path": "locked.pdf"}, "could not be read: encrypted"),
        ({"path": "scan.pdf", "page": 2}, "OCR has not read page 2 yet"),
        ({"path": "icon.png"}, "an icon"),
        ({"path": "manual.pdf", "page": 3}, "has only 2 pages"),
        ({"path": "manuel.pdf"}, "nearest: manual.pdf"),
        ({"path": "../manual.pdf"}, "outside the repository"),
        ({"path": "https://example.invalid/a"}, "has not been crawled"),
    ],
)
def test_get_says_why_there_is_no_text(boat, arguments, said):
    assert said in boat.text("document_get", **arguments)


def test_the_view_lists_every_document_and_no_template(boat):
    assert boat.rows("sql", "path", "scope", "pages", "status", query="FROM documents") == [
        ("costs.xlsx", "repo", 2, "extracted"),
        ("docs/guide.md", "repo", 1, "text"),
        ("empty.txt", "repo", 0, "no text"),
        ("export.csv", "repo", 0, "skipped"),
        ("icon.png", "repo", 0, "no text"),
        ("locked.pdf", "repo", 0, "failed"),
        ("manual.pdf", "repo", 2, "extracted"),
        ("scan.pdf", "repo", 2, "awaiting ocr"),
    ]


def test_a_long_line_is_read_in_modest_steps(open_repo):
    line = " ".join(f"word{number}" for number in range(5000))
    repo, pieces, offset = open_repo({"long.txt": line}), [], 0
    while offset is not None:
        answer = repo.json("document_get", path="long.txt", offset=offset)
        pieces.append("".join(item["content"] for item in answer["items"]))
        offset = answer.get("next_offset")
    assert "".join(pieces) == line and max(map(len, pieces)) <= 16_000
    assert f"\n{pieces[0]}\n" in repo.text("document_get", path="long.txt")


def test_a_model_of_another_length_behind_the_same_name_gives_keywords_then_new_vectors(open_repo, monkeypatch):
    with embedding_server.embedding_server() as server:
        settings = {"models": True, "embed_model": "openai:one", "embed_url": server.url, "ocr": "off"}
        repo = open_repo({"a.md": "We refund within a week.\n"}, **settings)

        def lanes(query):
            return repo.rows("search_documents", "lanes", query=query)

        scan(repo.root, Settings(**settings), pipeline="full")
        assert lanes("reimburse") == [(["vector"],)]
        shorter = embedding_server.vector
        monkeypatch.setattr(embedding_server, "vector", lambda text: [*shorter(text), 0.0])
        text = repo.text("search_documents", query="refund")
        assert "a.md" in text and "keywords only: the model now gives 257 dimensions, not 256" in text
        scan(repo.root, Settings(**settings), pipeline="full")
        assert lanes("reimburse") == [(["vector"],)]
