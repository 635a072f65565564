"""Matches binary descriptors."""

import math
from collections.abc import Callable
from typing import Any

from . import _abi
from ._arrays import array_at, check_reach
from ._context import Context, context_of
from ._descriptors import Array, Descriptors, DescriptorSet
from ._errors import ArgumentError
from ._features import INT32
from ._jobs import Job
from ._library import Handle, call, choose, lib, options
from ._matches import Matches


def _norm_of(*sets: DescriptorSet) -> str:
    norms = {each.features.norm for each in sets if each.features is not None}
    if len(norms) > 1:
        raise ArgumentError("The two sets were described with different wta_k. Use one for both.")
    return norms.pop() if norms else "hamming"


class Matcher:
    """Call it with two sets of descriptors to get their `Matches`, the same as OpenCV's BFMatcher.

    Args:
        k: The most matches for one query. None gives all within `max_distance`.
        max_distance: In bits. No match is further than this.
        ratio: Keep the nearest only if it is nearer than this times the second nearest; try 0.8.
        cross_check: Keep a match only if each of the two is the other's nearest.
        window: Search only within so many pixels, in x and in y, of each query's position.
        stereo: Search along rows: the queries are the left image of a rectified pair.
        row_tolerance: With `stereo`, the largest difference in y.
        min_disparity, max_disparity: With `stereo`, the bounds of query x - train x.
        norm: "hamming" or "hamming2". By default that of the features, or else "hamming".
        device: "auto", "cpu", "cuda", "cuda:N" or a `Context`. "auto" follows tensors on a GPU.
    """

    def __init__(
        self,
        *,
        k: int | None = 1,
        max_distance: int = 256,
        ratio: float | None = None,
        cross_check: bool = False,
        window: float | None = None,
        stereo: bool = False,
        row_tolerance: float = 2.0,
        min_disparity: float = 0.0,
        max_disparity: float = math.inf,
        norm: str | None = None,
        device: str | Context = "auto",
    ) -> None:
        if stereo and window is not None:
            raise ArgumentError("A search is in a window or along stereo rows. Give only one.")
        if not stereo and (row_tolerance, min_disparity, max_disparity) != (2, 0, math.inf):
            raise ArgumentError("row_tolerance and the disparities need stereo=True.")
        region = _abi.MATCH_ANYWHERE if window is None else _abi.MATCH_WINDOW
        self._device, self._norm = device, norm
        # As bytes, which pickle and which each call can copy.
        self._options = bytes(
            options(
                _abi.fv_match_options,
                k=0 if k is None else k,
                max_distance=max_distance,
                ratio=ratio,
                cross_check=bool(cross_check),
                region=_abi.MATCH_STEREO if stereo else region,
                window_radius=window,
                row_tolerance=row_tolerance,
                min_disparity=min_disparity,
                max_disparity=max_disparity,
            )
        )

    def _context_for(self, sets: tuple[DescriptorSet, ...]) -> Context:
        gpus = [each.place.gpu for each in sets if each.place.memory == _abi.MEMORY_DEVICE]
        context = context_of(f"cuda:{gpus[0]}" if gpus and self._device == "auto" else self._device)
        for each in sets:
            check_reach(context, each.place)
        return context

    def _start(
        self,
        query: Descriptors,
        train: Descriptors,
        mask: Array | None,
        query_points: Array | None,
        train_points: Array | None,
    ) -> tuple[tuple[object, ...], Callable[[], Matches]]:
        chosen = _abi.fv_match_options.from_buffer_copy(self._options)
        placed = chosen.region != _abi.MATCH_ANYWHERE
        first = DescriptorSet("query", query, query_points, placed)
        second = DescriptorSet("train", train, train_points, placed)
        chosen.norm = choose("norm", self._norm or _norm_of(first, second), _abi.MATCH_NORMS)
        if mask is not None:
            chosen.mask = first.mask_address(mask, second.c.count)
        context = self._context_for((first, second))._handle()
        found = Handle(lib.fv_matches_free, lib.fv_matches_create())

        def collect() -> Matches:
            shape = lib.fv_matches_count(found), 3
            pairs = array_at(lib.fv_matches_list(found), shape, INT32, found)
            return Matches(pairs, first.features, second.features)

        return (context, first.c, second.c, chosen, found), collect

    def __call__(
        self,
        query: Descriptors,
        train: Descriptors,
        mask: Array | None = None,
        *,
        query_points: Array | None = None,
        train_points: Array | None = None,
    ) -> Matches:
        """Lists matches in order of query, then distance, then train row.

        Args:
            query, train: Features, or uint8 arrays or tensors of (n, 32).
            mask: (queries, train rows), and not zero for the pairs that are allowed.
            query_points, train_points: (n, 2), for `window` and `stereo`, in place of the
                features' own positions: where a motion model expects each query, for one.
        """
        arguments, collect = self._start(query, train, mask, query_points, train_points)
        call(lib.fv_match_descriptors, *arguments)
        return collect()

    def submit(
        self,
        query: Descriptors,
        train: Descriptors,
        mask: Array | None = None,
        *,
        query_points: Array | None = None,
        train_points: Array | None = None,
    ) -> Job[Matches]:
        """Starts the same in the background."""
        arguments, collect = self._start(query, train, mask, query_points, train_points)
        return Job(lib.fv_match_submit, arguments, collect)


def match(
    query: Descriptors,
    train: Descriptors,
    mask: Array | None = None,
    *,
    query_points: Array | None = None,
    train_points: Array | None = None,
    **options: Any,
) -> Matches:
    """Each query's nearest train descriptor, as in `match(first, second, ratio=0.8)`.

    This is `Matcher(**options)(query, train, ...)`, which explains every argument.
    """
    matcher = Matcher(**options)
    return matcher(query, train, mask, query_points=query_points, train_points=train_points)
