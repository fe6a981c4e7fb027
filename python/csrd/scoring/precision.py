"""COCO's average precision through pycocotools, overall and for groups of bursts."""

import io
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import redirect_stdout
from typing import Any, NamedTuple

from msgspec import Struct
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from csrd.scoring.detections import Detection
from csrd.scoring.snr import snr_groups
from csrd.scoring.truth import Truth


class Precision(Struct):
    """Means over IoU 0.5 to 0.95, and values at one IoU."""

    ap: float
    ap50: float
    ap75: float
    recall50: float


class Group(Struct):
    """Some of the bursts. `by_class` is None when the detections have no categories."""

    boxes: int
    any_class: Precision
    by_class: Precision | None


class DetectorScore(Struct):
    """All that `csrd score` says of a detector."""

    overall: Group
    by_snr_db: dict[str, Group]
    by_family: dict[str, Group]


class _Record(NamedTuple):
    image_id: int
    category_id: int | None
    bbox: Sequence[float]
    area: int
    score: float = 1
    iscrowd: int = 0


def score_detector(
    truth: Truth, detections: Sequence[Detection], snr_step_db: float = 10
) -> DetectorScore:
    """Scores all bursts, each step of SNR, and each family."""
    classed = all(one.category_id is not None for one in detections)
    owners = _owners(truth, detections)

    def group(places: Collection[int], *, whole_classes: bool = False) -> Group:
        inside = {None, *places}
        excused = {number for number, owner in enumerate(owners) if owner not in inside}
        any_class = precision(truth, detections, places, excused)
        if not classed:
            return Group(len(places), any_class, None)
        # Naming another family's burst as one of these classes is a fault of these classes.
        by_class = precision(
            truth, detections, places, () if whole_classes else excused, by_class=True
        )
        return Group(len(places), any_class, by_class)

    counted = [place for place, burst in enumerate(truth.annotations) if not burst.iscrowd]
    snrs = snr_groups((truth.annotations[place].snr for place in counted), snr_step_db)
    family = {one.id: one.supercategory or one.name for one in truth.categories}
    families = defaultdict(list)
    for place in counted:
        families[family.get(truth.annotations[place].category_id, "unknown")].append(place)
    return DetectorScore(
        group(counted),
        {name: group([counted[n] for n in members]) for name, members in snrs.items()},
        {name: group(families[name], whole_classes=True) for name in sorted(families)},
    )


def precision(
    truth: Truth,
    detections: Sequence[Detection],
    places: Collection[int],
    excused: Collection[int] = (),
    *,
    by_class: bool = False,
) -> Precision:
    """Scores the annotations at `places`. Finding another is neither a hit nor a false alarm.

    The detections at `excused` may be hits, but never false alarms.
    """
    # pycocotools ignores a box only for its area, so the area says whether it counts.
    chosen = set(places)
    bursts = [
        _Record(
            one.image_id,
            one.category_id if by_class else 1,
            one.bbox,
            area=int(place not in chosen),
            iscrowd=one.iscrowd,
        )
        for place, one in enumerate(truth.annotations)
    ]
    found = [
        _Record(
            one.image_id,
            one.category_id if by_class else 1,
            one.bbox,
            area=int(number in excused),
            score=one.score,
        )
        for number, one in enumerate(detections)
    ]
    with redirect_stdout(io.StringIO()):
        run = COCOeval(_index(truth, bursts), _index(truth, found), "bbox")
        run.params.catIds = list({bursts[place].category_id for place in chosen})
        run.params.areaRng, run.params.areaRngLbl = [[0, 0]], ["all"]
        # COCO's limit of 100 would keep a perfect detector from 1 on a crowded image.
        run.params.maxDets = [max(100, *Counter(one.image_id for one in bursts).values())]
        run.evaluate()
        run.accumulate()
    curves, recalls = run.eval["precision"], run.eval["recall"]
    means = (part.mean() for part in (curves, curves[0], curves[5], recalls[0]))
    return Precision(*(round(float(mean), 6) for mean in means))


def _owners(truth: Truth, detections: Sequence[Detection]) -> list[int | None]:
    """The place of the annotation that each detection overlaps most, if any."""
    by_image = defaultdict(list)
    for place, burst in enumerate(truth.annotations):
        if not burst.iscrowd:
            by_image[burst.image_id].append(place)

    def owner(one: Detection) -> int | None:
        if not (places := by_image[one.image_id]):
            return None
        boxes = [list(truth.annotations[place].bbox) for place in places]
        overlaps = mask.iou([list(one.bbox)], boxes, [0] * len(boxes))[0]
        return places[int(overlaps.argmax())] if overlaps.any() else None

    return list(map(owner, detections))


def _index(truth: Truth, records: Sequence[_Record]) -> Any:
    index = COCO()
    index.dataset = {
        "images": [{"id": image.id} for image in truth.images],
        "categories": [],
        # From 1, because pycocotools takes a match with id 0 for no match.
        "annotations": [
            one._asdict() | {"id": number, "bbox": list(one.bbox)}
            for number, one in enumerate(records, start=1)
        ],
    }
    index.createIndex()
    return index
