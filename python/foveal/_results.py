"""What the results of every job on images share: their origin, JSON, pickling and display."""

import io
import os
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._errors import ArgumentError, FileError
from ._images import ImageLike, View
from ._library import absolute

if TYPE_CHECKING:
    import PIL.Image

_SHOWN_SIDE = 1024


def rounded(values: ArrayLike, decimals: int) -> Any:
    """As the command writes numbers: halves go away from zero, and what is not finite is null."""
    scaled = np.asarray(values, np.float64) * 10**decimals
    numbers = np.copysign(np.floor(np.abs(scaled) + 0.5), scaled) / 10**decimals + 0.0
    return np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()


class Result:
    """What was found in one image.

    Attributes:
        source: The path of the picture or video, or None for pixels that came from memory.
        frame: The number of a video's frame, from 0.
        time: Its time in seconds.
        width, height: Of the upright image, whose pixels the coordinates count.
    """

    def __init__(self, view: View, image: ImageLike, format: str | None) -> None:
        described = view.image
        self.source = view.source
        self.frame = 0
        self.time: float = described.time
        self.width: int = described.width
        self.height: int = described.height
        # A file is read again for drawing, so a folder's results do not hold its pixels.
        is_file = view.source is not None and isinstance(image, str | os.PathLike)
        self._image: Any = absolute(image) if is_file else image  # type: ignore[arg-type]
        self._format = format

    def _json_fields(self) -> dict[str, Any]:
        raise NotImplementedError

    def _paint(self, picture: "PIL.Image.Image") -> None:
        raise NotImplementedError

    def _let_go_of_image(self) -> None:
        """From now on the image can be drawn only while something else keeps it."""
        if not isinstance(self._image, str):
            can_follow = type(self._image).__weakrefoffset__
            self._image = weakref.ref(self._image) if can_follow else None

    def to_json(self) -> str:
        """The line that the command's --json writes for the same image."""
        import json

        source = self.source and os.fsencode(self.source).decode(errors="replace")
        origin = {"source": source, "frame": self.frame, "time": rounded(self.time, 6)}
        fields = {**origin, "width": self.width, "height": self.height, **self._json_fields()}
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    def draw(
        self, image: ImageLike | None = None, *, format: str | None = None
    ) -> "PIL.Image.Image":
        """A new RGB picture with the result on it.

        Args:
            image: What to draw on. By default the image that was searched, or black if that is
                gone: pixels are not pickled, and a tracker's results do not keep old frames alive.
            format: As for `Frame`.
        """
        from PIL import Image

        if image is None:
            kept, format = self._image, self._format
            image = kept() if isinstance(kept, weakref.ref) else kept
        if image is None:
            return self._drawn_on_black()
        picture = Image.fromarray(View(image, format).to_rgb())
        if picture.size != (self.width, self.height):
            raise ArgumentError(
                f"The image is {picture.width}x{picture.height}, but the result is of one of "
                f"{self.width}x{self.height}. Draw on an image of that size."
            )
        self._paint(picture)
        return picture

    def _drawn_on_black(self) -> "PIL.Image.Image":
        return self.draw(np.zeros((self.height, self.width), np.uint8))

    def _repr_png_(self) -> bytes:
        try:
            picture = self.draw()
        except FileError:
            picture = self._drawn_on_black()
        picture.thumbnail((_SHOWN_SIDE, _SHOWN_SIDE))
        file = io.BytesIO()
        picture.save(file, "png", compress_level=1)
        return file.getvalue()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_image": self._image if isinstance(self._image, str) else None}
