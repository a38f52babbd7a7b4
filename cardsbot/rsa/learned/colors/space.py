"""Colours: reading them as people write them, and the features that the networks see."""

import colorsys
import re
from collections.abc import Sequence

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.rsa.learned.colors.corpus import Color

OTHERS = np.array([[1, 2], [2, 0], [0, 1]])
"""For each of three colours, the other two."""
OWN_FEATURES, PAIR_FEATURES = 24, 23
_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_HSL = re.compile(r"(?:hsl\s*\()?([\d.]+)[ ,]+([\d.]+)%?(?:[ ,]+([\d.]+)%?)?\s*\)?")


def read_color(color: str | Sequence[float]) -> Color:
    """From (hue, saturation, lightness), that as text, `#rrggbb`, or a CSS name."""
    text = color if isinstance(color, str) else ",".join(f"{part}" for part in np.ravel(color))
    text = text.strip().lower()
    try:
        if match := _HSL.fullmatch(text):
            hue, saturation, lightness = map(float, match.groups("50"))
        else:
            from PIL import ImageColor

            name = "#" * bool(re.fullmatch("[0-9a-f]{6}", text)) + text.replace(" ", "")
            h, light, s = colorsys.rgb_to_hls(*(c / 255 for c in ImageColor.getrgb(name)[:3]))
            hue, saturation, lightness = 360 * h, 100 * s, 100 * light
        if hue <= 360 and max(saturation, lightness) <= 100 + 1e-9:
            return hue, saturation, lightness
    except (ValueError, ZeroDivisionError):
        pass
    raise InputError(
        f"{color!r} is not a colour; write HUE,SATURATION[,LIGHTNESS] up to 360,100,100, "
        "or '#rrggbb', or a CSS name"
    )


def to_rgb(colors: np.ndarray) -> np.ndarray:
    """sRGB from 0 to 1, from HSL on the last axis."""
    hue, lightness = colors[..., :1], colors[..., 2:] / 100
    sector = (np.array([0, 8, 4]) + hue / 30) % 12
    return lightness - _chroma(colors) / 2 * np.clip(np.minimum(sector - 3, 9 - sector), -1, 1)


def to_lab(rgb: np.ndarray) -> np.ndarray:
    """CIELAB under daylight (D65), in which distance is roughly difference to the encoder."""
    linear = np.where(rgb > 0.04045, ((abs(rgb) + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = linear @ _TO_XYZ.T / _TO_XYZ.sum(axis=1)
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def _chroma(colors: np.ndarray) -> np.ndarray:
    return colors[..., 1:2] / 100 * (1 - abs(colors[..., 2:] / 50 - 1))


def features(colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From `[n, 3, HSL]`, each colour's own features, and how it differs from its `OTHERS`.

    All are scaled to vary by about 1. Small differences between close colours, which words such as
    "darker" turn on, are magnified.
    """
    rgb, chroma, angle = to_rgb(colors), _chroma(colors), np.radians(colors[..., :1])
    lab = (to_lab(rgb) - [58, 0, 0]) / [15, 40, 40]
    vivid = 1.5 * np.hypot(lab[..., 1:2], lab[..., 2:]) - 2
    plain = _join(lab, vivid, 3.5 * (_join(chroma, rgb) - 0.5), np.sin(angle), np.cos(angle))
    waves = angle * np.arange(1, 7)
    fourier = _join(np.sin(waves), np.cos(waves)) * np.minimum(1, 4 * chroma)
    grey = 2 * np.exp(-chroma * [5, 12])
    apart = plain[:, :, None] - plain[:, OTHERS]
    distance = np.linalg.norm(apart[..., :3], axis=-1, keepdims=True)
    magnified = 2 * np.tanh(4 * apart) * np.exp(-distance / 2)
    pairs = _join(apart, magnified, distance - 1.5, 2 * np.exp(-distance * [1, 3]))
    return _join(plain, fourier, grey), pairs


def _join(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate(parts, axis=-1, dtype=np.float32)
