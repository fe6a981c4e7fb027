import re
import runpy
from pathlib import Path

from csrd.scenario.loading import load_config

DOCS = Path(__file__).parents[1] / "docs"


def test_the_config_references_are_current():
    maker = runpy.run_path(DOCS / "make_config.py")
    assert [maker["page"](path) for path in maker["PAGES"]] == [
        p.read_text() for p in maker["PAGES"]
    ]


def test_the_example_config_loads(tmp_path):
    example = re.search(r"```yaml\n(.*?)```", (DOCS / "config.md").read_text(), re.DOTALL)[1]
    (tmp_path / "example.yaml").write_text(example)
    assert load_config(tmp_path / "example.yaml").transmitters.front_end.amplifier is None


def test_links_between_pages_lead_somewhere():
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
