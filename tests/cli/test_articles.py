import pytest

from segue.bot.knowledge.articles import Passage
from segue_cli.bot.loading import load_bot
from segue_cli.bot.markdown import LIST_LENGTH, read_markdown
from tests.cli.bots import write_bot

ARTICLE = "---\ntitle: Returns\nurl: https://example.com/returns\n---\nYou have 30 days.\n"
NO_FLOWS = {"flow_config/flows.yml": None, "actions.py": None}


def articles(folder, files, language=None):
    return load_bot(write_bot(folder, NO_FLOWS | files), language).articles


@pytest.mark.parametrize(
    "text",
    [
        ARTICLE,
        "\ufeff" + ARTICLE.replace("\n", "\r\n"),
        "\n" + ARTICLE.replace("---\n", "--- \n"),
        ARTICLE.replace("title:", "tags: [a, b]\nTitle:"),
        ARTICLE.replace("You", "# Returns\n\nYou"),
        ARTICLE.replace("You", "#\xa0Returns\n\nYou"),
        ARTICLE.replace("You", "#\u3000Returns\n\nYou"),
        ARTICLE.replace("title: Returns\n", "").replace("You", "# Returns\n\nYou"),
    ],
)
def test_an_article_reads_the_same_however_it_was_saved(tmp_path, text):
    assert articles(tmp_path, {"knowledge/a/b.md": text}) == [
        ("a/b.md", "Returns", "https://example.com/returns", [Passage("", "You have 30 days.")])
    ]


def test_the_file_name_is_the_title_of_last_resort(tmp_path):
    [article] = articles(tmp_path, {"knowledge/gift-cards.md": "---\n\nThey never expire.", "knowledge/.draft.md": "x"})
    assert (article.title, article.url, article.passages[0].text) == ("gift cards", None, "They never expire.")


def test_a_language_folder_is_read_only_for_its_language(tmp_path):
    files = {f"knowledge/{name}.md": "Text." for name in ("all", "en/a", "zh/b", "more/zh/c")}
    assert [article.path for article in articles(tmp_path, files)] == ["all.md", "more/zh/c.md", "en/a.md"]
    assert [article.path for article in articles(tmp_path, files, "zh")] == ["all.md", "more/zh/c.md", "zh/b.md"]


def test_a_bot_of_only_articles_is_valid_and_speaks_their_language(segue, tmp_path):
    files = NO_FLOWS | {"knowledge/退货.md": "七天内可以退货。"}
    assert segue("check", files=files) == (0, "0 flows, 1 article: 0 errors, 0 warnings.\n")
    assert load_bot(tmp_path).settings.language == "zh"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (ARTICLE.replace("Returns", "Returns: a guide"), "2: error: invalid YAML"),
        (ARTICLE.replace("Returns", "[a, b]"), "2: error: `title` must be text"),
        (ARTICLE.replace("Returns", "x" * 201), "2: error: the title is over 200"),
        (ARTICLE.replace("https://example.com", ""), "3: error: `url` is not a full link"),
        (ARTICLE.replace("\n---\n", "\n"), "1: error: the front matter has no end"),
        ("---\ntitle：退货\n---\n七天。", "2: error: the front matter is not `key: value` lines"),
        ((ARTICLE + "七天。").encode("gbk"), "6: error: this is not UTF-8 text"),
        (ARTICLE.encode("utf-16-le"), "1: error: this is not UTF-8 text"),
        (ARTICLE.replace("title", "titel"), "2: warning: `titel` is not read. Did you mean `title`?"),
        (ARTICLE.replace("You have 30 days.", "![](a.png)"), "1: warning: this article has no text"),
    ],
)
def test_check_names_the_file_and_the_line(segue, text, problem):
    status, output = segue("check", files={"knowledge/zh/a.md": text})
    assert f"knowledge/zh/a.md:{problem}" in output
    assert status == ("error" in problem)


def test_check_warns_of_a_repeated_title_and_an_unread_document(segue):
    files = {"knowledge/a.md": ARTICLE, "knowledge/b.md": ARTICLE, "knowledge/c.docx": "", "knowledge/d.png": ""}
    _, output = segue("check", files=files)
    assert "knowledge/b.md:2: warning: the article at knowledge/a.md:2 has this title too" in output
    assert "knowledge/c.docx:1: warning: this file is not read" in output
    assert "d.png" not in output


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("A **bold**\nline &amp; `code`.  \nNext.", "A bold line & code.\nNext."),
        ("One.\n\nTwo:\n\nThree.", "One.\n\nTwo:\nThree."),
        ("七天内\n可以退货。", "七天内可以退货。"),
        (
            "See [this](https://a.example), [that](b.md), <https://c.example>.",
            "See this (https://a.example), that, https://c.example.",
        ),
        ("Steps:\n\n3. Pack it\n4. Post it\n   - by air", "Steps:\n3. Pack it\n4. Post it\n- by air"),
        ("| Size | Chest |\n|-|-|\n| S | 90 |\n| M | 96 |", "Size: S; Chest: 90\nSize: M; Chest: 96"),
        ("<!-- staff only -->\n<div>Now $5<script>x()</script></div>", "Now $5"),
        ("It costs ~~$9~~ $5. ![A hat](hat.png)", "It costs $5."),
        ("```\none\ntwo\n```", "one\ntwo"),
    ],
)
def test_markdown_becomes_plain_text(markdown, text):
    assert read_markdown(markdown, "Title") == ("Title", [Passage("", text)])


def test_passages_end_at_headings_and_between_sentences_and_lose_no_text():
    prose = " ".join(f"This is sentence {'x' * number}." for number in range(1, 40))
    _, passages = read_markdown(f"Opening.\n\n## Long\n\n{prose}\n\n## No stops\n\n{'字' * 2500}", "")
    long = [text for heading, text in passages if heading == "Long"]
    assert passages[0] == Passage("", "Opening.")
    assert (len(long) > 2, " ".join(long), {text[-1] for text in long}) == (True, prose, {"."})
    assert max(len(text) for _, text in passages) <= LIST_LENGTH
    assert sum(text.count("字") for _, text in passages) == 2500
