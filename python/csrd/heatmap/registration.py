"""What the annotator found out about a capture."""

from csrd.heatmap.description import Matrix, Record

ANNOTATION = "annotation"
REGISTRATION = f"{ANNOTATION}/registration.json"
TWIN_LABELS = f"{ANNOTATION}/labels.parquet"


class Fit(Record):
    """The similarity that takes a person's mesh of one image into the world."""

    image: int
    person: int
    transform: Matrix
    keypoints_used: int


class Registration(Record):
    """`labelled` has the first frame, and the one after the last, of each run with labels."""

    lidar_pose: Matrix
    camera_pose: Matrix
    markers_used: int
    fits: list[Fit]
    labelled: list[tuple[int, int]]
