"""The SigMF schema, and the rules of SigMF that it cannot express."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from jsonschema.validators import validator_for  # type: ignore[import-untyped,unused-ignore]
from sigmf.schema import get_schema

from csrd.audit.findings import Failure


@cache
def _validator() -> Any:
    """Built once: `sigmf.validate` checks the schema itself on every call."""
    schema = get_schema()
    return validator_for(schema)(schema)


def _not_finite(value: object) -> list[str] | None:
    """The path to the first NaN or infinity."""
    if isinstance(value, float):
        return None if math.isfinite(value) else []
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if (path := _not_finite(inner)) is not None:
                return [str(key), *path]
    return None


def schema_failures(name: str, document: dict[str, Any]) -> Iterator[Failure]:
    """Checks any SigMF metadata."""
    if (error := next(_validator().iter_errors(document), None)) is not None:
        where = "/".join(map(str, error.absolute_path)) or "the top level"
        yield Failure(name, f"not valid SigMF at {where}: {error.message[:200]}")
        return
    if (path := _not_finite(document)) is not None:
        yield Failure(name, f"{'/'.join(path)} is not a finite number")
        return
    for key in ("captures", "annotations"):
        starts = [item.get("core:sample_start", 0) for item in document[key]]
        if any(later < earlier for earlier, later in pairwise(starts)):
            yield Failure(name, f"its {key} are not in order of start")
    for place, annotation in enumerate(document["annotations"], 1):
        lower, upper = (annotation.get(f"core:freq_{side}_edge") for side in ("lower", "upper"))
        number = annotation.get("csrd:burst", place)
        if (lower is None) != (upper is None):
            yield Failure(name, "it has only one band edge", number)
        elif lower is not None and lower > upper:
            yield Failure(name, "its lower edge is above its upper edge", number)
