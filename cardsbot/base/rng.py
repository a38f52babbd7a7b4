"""Random numbers for compiled code: number i of a stream depends on its key and i alone.

The mixing function is SplitMix64's (Steele, Lea and Flood 2014).
"""

import hashlib

import numpy as np

from cardsbot.base.jit import as_int, helper


def stream_key(seed: int, purpose: str) -> int:
    """Hash a seed one way, so that the key for one purpose reveals no other."""
    hashed = hashlib.blake2b(f"{purpose}:{seed}".encode(), digest_size=8)
    return int.from_bytes(hashed.digest(), "little") >> 1


@helper
def draw(key: int, index: int) -> int:
    """Return number `index` of a stream: 63 random bits, which can key a further stream."""
    z = np.uint64(key) + (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return as_int((z ^ (z >> np.uint64(31))) >> np.uint64(1))


@helper
def uniform(stream: np.ndarray) -> float:
    """Return the next number in [0, 1) of a stream held as (key, count), and advance it."""
    stream[1] += 1
    return (draw(stream[0], stream[1]) >> 10) * 2.0**-53
