"""The manual agrees with the program, and with itself."""

import re

from tests.support.task import ROOT, rowlift


def test_the_reference_page_is_current():
    assert (ROOT / "docs/reference.md").read_text() == rowlift("help", "reference").stdout


def test_every_promise_has_a_test():
    promised = set(re.findall(r"^\| (\d+) \|", (ROOT / "docs/promises.md").read_text(), re.M))
    tests = "".join(file.read_text() for file in ROOT.glob("tests/scenarios/test_*.py"))
    assert promised == set(re.findall(r"def test_promise_(\d+)_", tests))


def test_every_link_leads_to_a_file():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
