"""Makes pictures.bin and from_host.npz from the photographs that scikit-image ships.

    pip install scikit-image && python make_pictures.py

chelsea, the cat: CC0, by Stefan van der Walt.     coffee: CC0, by Rachel Michetti.
astronaut: public domain, by NASA.                 rocket: public domain, by SpaceX.

Training crops come from a photograph's left 60%, and test crops from the rest, so the two share
no pixel. A crop's label says only whether it came from the photograph of the cat.
"""

from pathlib import Path

import numpy as np
from PIL import Image

SIDE, CROP, TRAINING_SHARE = 64, 160, 0.6
TRAINING, TEST = 32, 80
BATCH = 4  # the test pictures that main.c asks for at a time
OTHERS = ("coffee", "astronaut", "rocket")


def spread(count, rng):
    """One random number in each of `count` equal parts of 0 to 1, so that no part is missed."""
    return (rng.permutation(count) + rng.random(count)) / count


def crops_of(name, count, is_training, rng):
    from skimage import data

    photograph = getattr(data, name)()
    split = int(TRAINING_SHARE * photograph.shape[1])
    region = photograph[:, :split] if is_training else photograph[:, split:]
    tops, lefts = (
        (spread(count, rng) * (size - CROP + 1)).astype(int) for size in region.shape[:2]
    )
    for top, left in zip(tops, lefts, strict=True):
        square = Image.fromarray(region[top : top + CROP, left : left + CROP])
        yield np.asarray(square.resize((SIDE, SIDE), Image.Resampling.BOX)).reshape(-1, 3)


def crops(count, is_training, rng):
    """The cat and something else, in turns."""
    names = [OTHERS[n // 2 % len(OTHERS)] if n % 2 else "chelsea" for n in range(count)]
    sources = {name: crops_of(name, names.count(name), is_training, rng) for name in names}
    return np.array([next(sources[name]) for name in names])


def save(folder, training, test):
    """Each set is bytes of [picture, pixel, colour], whose classes are 1 and 0 in turns."""
    training_y, test_y = (np.uint8([1, 0] * (len(each) // 2)) for each in (training, test))
    unrolled = training.swapaxes(1, 2)
    (folder / "pictures.bin").write_bytes(unrolled.tobytes() + training_y.tobytes())
    rows = {"test labels": [test_y], "test pictures": test.reshape(-1, BATCH * SIDE * SIDE, 3)}
    np.savez_compressed(folder / "from_host.npz", **rows)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    save(Path(__file__).parent, crops(TRAINING, True, rng), crops(TEST, False, rng))
