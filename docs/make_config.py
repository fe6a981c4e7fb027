"""Rewrites the key tables at the end of config.md from the schema."""

import json
from collections.abc import Iterator
from pathlib import Path

import yaml

from csrd.draws import Section
from csrd.scenario.config import Config, CustomClass
from csrd.scenario.loading import section_type

PAGE = Path(__file__).with_name("config.md")
MARK = "<!-- Written by docs/make_config.py from here on. -->\n"


def rows(model: type[Section], prefix: str = "") -> Iterator[str]:
    defaults = (model.model_construct() if model is CustomClass else model()).model_dump(
        mode="json"
    )
    for key, field in model.model_fields.items():
        inner = section_type(model, key)
        value = defaults[key]
        if inner and value is not None:
            shown = ""
        else:
            plain = json.loads(json.dumps(value), parse_float=lambda text: f"{float(text):g}")
            text = yaml.safe_dump([plain], default_flow_style=True, width=200, sort_keys=False)
            shown = f"`{text.strip()[1:-1].replace(chr(39), '')}`"
        allowed = "".join(getattr(extra, "allowed", "") for extra in field.metadata)
        yield f"| `{prefix}{key}` | {shown} | {allowed} | {field.description} |\n"
        if inner and model is not Config:
            yield from rows(inner, f"{prefix}{key}.")


def page() -> str:
    head = "| Key | Default | Drawn from | Meaning |\n|---|---|---|---|\n"
    text = PAGE.read_text().partition(MARK)[0] + MARK + "\n" + head + "".join(rows(Config))
    for key in Config.model_fields:
        if inner := section_type(Config, key):
            text += f"\n### {key}\n\n{head}{''.join(rows(inner))}"
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
