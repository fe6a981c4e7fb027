import re
import runpy
from pathlib import Path

from csrd.scenario.loading import load_config

DOCS = Path(__file__).parents[1] / "docs"
README = DOCS.parent / "README.md"


def test_the_config_references_are_current():
    maker = runpy.run_path(DOCS / "make_config.py")
    assert [maker["page"](path) for path in maker["PAGES"]] == [
        p.read_text() for p in maker["PAGES"]
    ]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings}


def test_links_between_pages_lead_somewhere():
    for page in [*DOCS.glob("*.md"), README]:
        for path, anchor in re.findall(r"\]\(([^)#: ]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"docs/([\w-]+\.md)", README.read_text().partition("## Manual")[2]))
    assert listed == {page.name for page in DOCS.glob("*.md")}


def test_pages_that_the_code_names_exist():
    for path in DOCS.parent.glob("python/**/*.py"):
        for name in re.findall(r"docs/([\w-]+\.md)", path.read_text()):
            assert (DOCS / name).exists(), path


def test_the_example_config_loads(tmp_path):
    example = re.search(r"```yaml.*?\n(.*?)```", (DOCS / "config.md").read_text(), re.DOTALL)[1]
    (tmp_path / "example.yaml").write_text(example)
    assert load_config(tmp_path / "example.yaml").transmitters.front_end.amplifier is None
