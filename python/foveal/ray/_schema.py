"""The stored format, and results as rows of it. Later releases may add fields, and nothing else."""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .._features import Features
from .._instances import Instances
from .._library import build_info
from .._orb import ORB
from .._people import People
from .._pose import Pose
from .._segmenter import Segmenter
from ._places import readable

SCHEMA_VERSION = 1
AnyModel: TypeAlias = Pose | Segmenter | ORB


def _numbers(count: int) -> Any:
    return pa.list_(pa.float32(), count)


_POINTS = pa.list_(_numbers(3))
_MASK = pa.struct({"size": pa.list_(pa.int32()), "counts": pa.string()})
_PERSON = {
    "id": pa.int64(),
    "score": pa.float32(),
    "keypoints": _POINTS,
    "face": _POINTS,
    "left_hand": _POINTS,
    "right_hand": _POINTS,
    "world": pa.list_(_numbers(4)),
    "mask": _MASK,
}
_INSTANCE = {
    "label": pa.int32(),
    "name": pa.string(),
    "score": pa.float32(),
    "box": _numbers(4),
    "mask": _MASK,
    "keypoints": _POINTS,
}
_ORIGIN = {
    "file": pa.int64(),
    "source": pa.string(),
    "frame": pa.int64(),
    "time": pa.float64(),
    "width": pa.int32(),
    "height": pa.int32(),
    "error": pa.string(),
}
_RESULTS = {
    "pose": {"skeleton": pa.string(), "people": pa.list_(pa.struct(_PERSON))},
    "segment": {"instances": pa.list_(pa.struct(_INSTANCE))},
    "orb": {"keypoints": pa.list_(_numbers(6)), "descriptors": pa.list_(pa.binary(32))},
}


def job_of(model: object) -> str:
    for kind, job in (Pose, "pose"), (Segmenter, "segment"), (ORB, "orb"):
        if isinstance(model, kind):
            return job
    raise TypeError(f"The model is a foveal.Pose, Segmenter or ORB, not {type(model).__name__}.")


def schema(model: AnyModel) -> pa.Schema:
    """The columns of this model's rows, and the metadata of their Parquet files."""
    job = job_of(model)
    metadata = {
        "schema_version": str(SCHEMA_VERSION),
        "job": job,
        "version": build_info()["version"],
    }
    if not isinstance(model, ORB):
        metadata["model"] = readable(os.path.basename((model._model or "none").rstrip("/")))
    if isinstance(model, Pose):
        metadata["parts"] = json.dumps(model.skeleton.parts)
    return pa.schema(
        {**_ORIGIN, **_RESULTS[job]}, {f"foveal.{key}": value for key, value in metadata.items()}
    )


class Row(NamedTuple):
    """
    Attributes:
        cells: The columns that are not lists. Those left out are null.
        found: How many things were found; None in the row of an error.
        things: For each field, an array or a list with an item for each of them.
    """

    cells: dict[str, Any]
    found: int | None
    things: dict[str, Any]

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        masks = (len(mask["counts"]) for mask in self.things.get("mask", ()) if mask)
        return sum(getattr(items, "nbytes", 0) for items in self.things.values()) + sum(masks)


def _people(people: People) -> dict[str, Any]:
    things = {"score": people.scores, "keypoints": people.keypoints, "world": people.world}
    extras: dict[str, Any] = people._details()
    if people.ids is not None:
        extras["id"] = [None if number < 0 else number for number in people.ids.tolist()]
    if people._runs is not None:
        extras["mask"] = [people.rle(i) if runs else None for i, runs in enumerate(people._runs)]
    return {**things, **extras}


def _instances(found: Instances) -> dict[str, Any]:
    return {
        "label": found.labels,
        "name": found.names,
        "score": found.scores,
        "box": found.boxes,
        "mask": [found.rle(i) for i in range(len(found))] if found._traits.mask_side else None,
        "keypoints": found.keypoints if found._traits.keypoint_count else None,
    }


def result_row(file: int, source: str, frame: int, result: People | Instances | Features) -> Row:
    cells = {"file": file, "source": readable(source), "frame": frame}
    cells.update(time=round(result.time, 6), width=result.width, height=result.height)
    if isinstance(result, People):
        cells["skeleton"], things = result.skeleton.name, _people(result)
    elif isinstance(result, Instances):
        things = _instances(result)
    else:
        things = {"keypoints": result.keypoints, "descriptors": result.descriptors}
    # Copies, as a view would keep the library's whole result alive.
    return Row(cells, len(result), {k: v.copy() for k, v in things.items() if v is not None})


def error_row(file: int, source: str, cause: Exception) -> Row:
    message = str(cause) if source in str(cause) else f"{source}: {cause}"
    return Row({"file": file, "source": readable(source), "error": readable(message)}, None, {})


def _from_numpy(values: NDArray[Any], kind: Any) -> Any:
    if pa.types.is_fixed_size_binary(kind):
        return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])
    if values.ndim == 1:
        return pa.array(values, kind)
    count, each, *rest = values.shape
    items = _from_numpy(values.reshape(count * each, *rest), kind.value_type)
    if pa.types.is_fixed_size_list(kind):
        return pa.FixedSizeListArray.from_arrays(items, each)
    return pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * each, items)


def _joined(rows: Sequence[Row], name: str, kind: Any) -> Any:
    """One field of all that was found. A model gives it for everything, or for nothing."""
    if pa.types.is_struct(kind) and name != "mask":
        children = [_joined(rows, field.name, field.type) for field in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind))
    parts = [row.things[name] for row in rows if name in row.things]
    if not parts:
        return pa.nulls(sum(row.found or 0 for row in rows), kind)
    if isinstance(parts[0], np.ndarray):
        return _from_numpy(np.concatenate(parts), kind)
    return pa.array([item for part in parts for item in part], kind)


def to_table(rows: Sequence[Row], columns: pa.Schema) -> pa.Table:
    offsets = pa.array(np.cumsum([0, *(row.found or 0 for row in rows)]), pa.int32())
    failed = pa.array([row.found is None for row in rows], pa.bool_())
    filled = [row for row in rows if row.found]
    arrays = [
        pa.ListArray.from_arrays(
            offsets, _joined(filled, field.name, field.type.value_type), mask=failed
        )
        if pa.types.is_list(field.type)
        else pa.array([row.cells.get(field.name) for row in rows], field.type)
        for field in columns
    ]
    return pa.Table.from_arrays(arrays, schema=columns)
