"""Pictures of a chessboard through known cameras, with OpenCV's model of a lens."""

import functools
import subprocess

import cv2
import numpy as np

SQUARE = 0.1  # metres
TEXELS = 48  # to a square


def rigid(turn=(0, 0, 0), shift=(0, 0, 0)):
    motion = np.eye(4)
    motion[:3, :3] = cv2.Rodrigues(np.radians(np.array(turn, float)))[0]
    motion[:3, 3] = shift
    return motion


def looking_at(target, position):
    """From a world whose z is up, to a level camera."""
    forward = np.subtract(target, position) / np.linalg.norm(np.subtract(target, position))
    right = np.cross(forward, [0, 0, 1]) / np.hypot(*forward[:2])
    pose = np.eye(4)
    pose[:3, :3] = [right, np.cross(forward, right), forward]
    pose[:3, 3] = -pose[:3, :3] @ position
    return pose


class Board:
    """Its first corner is the origin, beside a dark inner square, and z leaves the printed face."""

    def __init__(self, columns, rows):
        self.size = (columns, rows)
        y, x = np.mgrid[:rows, :columns]
        self.points = np.dstack([x, y, 0 * x]).reshape(-1, 3) * SQUARE
        squares = np.where(np.indices((rows + 1, columns + 1)).sum(0) % 2, 215, 35)
        texels = np.kron(squares, np.ones((TEXELS, TEXELS)))
        self.texture = np.pad(texels, TEXELS // 2, constant_values=215).astype(np.uint8)

    def at(self, middle, turn):
        return rigid(turn, middle) @ rigid(shift=-self.points.mean(0))

    def facing(self, middle, tilt):
        """In a camera's frame."""
        return rigid(tilt, middle) @ self.at((0, 0, 0), (180, 0, 0))

    def held_up(self, count, seed=0, distance=1.15):
        """Poses in a camera's frame, spread over its view."""
        random = np.random.default_rng(seed)
        for angle in np.linspace(0, 2 * np.pi, count, endpoint=False):
            ring = np.array([np.cos(angle), np.sin(angle)])
            middle = np.array([*(ring * [0.22, 0.14]), random.uniform(1, 1.2)]) * distance
            tilt = 30 * np.array([np.cos(2 * angle + 1), np.sin(2 * angle + 1), 0])
            yield self.facing(middle, tilt + random.uniform(-8, 8, 3))


class Camera:
    def __init__(
        self, size=(400, 300), focal=330, distortion=(-0.2, 0.06, 0.001, -0.002), pose=None
    ):
        self.size = size
        centre = np.multiply(size, [0.51, 0.48])
        self.matrix = np.array([[focal, 0, centre[0]], [0, focal * 1.004, centre[1]], [0, 0, 1]])
        self.distortion = np.array(distortion, float)
        self.pose = np.eye(4) if pose is None else pose
        self.noise = np.random.default_rng(0).normal(0, 1.5, size[::-1]).astype(np.float32)

    @functools.cached_property
    def rays(self):
        """Of four samples in each pixel."""
        width, height = self.size
        pixels = np.dstack(np.meshgrid(np.arange(0.5, width, 2), np.arange(0.5, height, 2)))
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-3)
        rays = cv2.undistortPointsIter(
            pixels.reshape(-1, 1, 2), self.matrix, self.distortion, None, None, stop
        )
        return cv2.resize(rays.reshape(pixels.shape).astype(np.float32), (2 * width, 2 * height))

    def corners(self, board, place):
        pose = self.pose @ place
        turn = cv2.Rodrigues(pose[:3, :3])[0]
        seen = cv2.projectPoints(board.points, turn, pose[:3, 3], self.matrix, self.distortion)[0]
        return seen.reshape(-1, 2)

    def shoot(self, board, place, blur=0.7):
        """`place` takes the board to the world."""
        scale, origin = TEXELS / SQUARE, 1.5 * TEXELS - 0.5
        to_texels = np.array([[scale, 0, origin], [0, scale, origin], [0, 0, 1]])
        mapping = to_texels @ np.linalg.inv((self.pose @ place)[:3, [0, 1, 3]])
        texels = cv2.perspectiveTransform(self.rays, mapping)
        fine = cv2.remap(board.texture, texels, None, cv2.INTER_LINEAR, borderValue=110)
        picture = cv2.resize(fine, self.size, interpolation=cv2.INTER_AREA)
        return cv2.add(cv2.GaussianBlur(picture, (0, 0), blur), self.noise, dtype=cv2.CV_8U)

    def shoot_all(self, board, places, folder):
        for number, place in enumerate(places):
            save(folder / f"{number}.png", self.shoot(board, place))
        return folder

    def film(self, board, places, rate, path):
        path.parent.mkdir(exist_ok=True)
        source = f"-f rawvideo -pix_fmt gray -s {self.size[0]}x{self.size[1]} -r {rate} -i -"
        subprocess.run(
            ["ffmpeg", "-y", "-v", "error", *source.split(), "-c:v", "mpeg4", "-q:v", "2", path],
            input=b"".join(self.shoot(board, place).tobytes() for place in places),
            check=True,
        )

    def write(self, path, pose=None):
        """As OpenPose's calibration does."""
        path.parent.mkdir(exist_ok=True)
        storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
        storage.write("CameraMatrix", (np.eye(4) if pose is None else pose)[:3])
        storage.write("Intrinsics", self.matrix)
        storage.write("Distortion", np.pad(self.distortion, (0, 8 - len(self.distortion)))[:, None])
        storage.release()
        return path


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), picture)[1].tobytes())


def read_camera(path):
    """The pose, the matrix and the distortion, as OpenCV reads them."""
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    names = ("CameraMatrix", "Intrinsics", "Distortion")
    pose, matrix, distortion = (storage.getNode(name).mat() for name in names)
    return np.vstack([pose, [0, 0, 0, 1]]), matrix, distortion
