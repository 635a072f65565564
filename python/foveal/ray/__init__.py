"""Poses, objects or ORB features of a whole archive, on all the cores or GPUs of a Ray cluster.

import foveal, foveal.ray

foveal.ray.write_parquet(foveal.Pose(), "s3://archive/clips", "people/", recursive=True)
"""

import importlib.util

# With this `name`, `python -m foveal.ray` prints the message without a traceback.
if _missing := [name for name in ("ray", "pyarrow", "av") if not importlib.util.find_spec(name)]:
    raise ImportError(
        f"foveal.ray needs {', '.join(_missing)}. Run: pip install 'foveal[ray]'", name=__name__
    )

from ._run import Summary, dataset, write_parquet  # noqa: E402
from ._schema import SCHEMA_VERSION, schema  # noqa: E402

__all__ = ["SCHEMA_VERSION", "Summary", "dataset", "schema", "write_parquet"]
Summary.__module__ = __name__
