"""A script for Spleeter's environment: load one checkpoint, then separate audio until input ends.

It imports nothing of this package, which that environment lacks. Its input ends when its parent
does, however that dies. Messages in both directions are float32 arrays, each after its length.
"""

import os
import sys
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

RATE = 44_100
STEMS = ("vocals", "bass", "drums", "other")
BAD_CHECKPOINT = 3


def send(pipe: IO[bytes], values: NDArray) -> None:
    pipe.write(values.size.to_bytes(8, "little") + values.astype("<f4").tobytes())
    pipe.flush()


def receive(pipe: IO[bytes]) -> NDArray[np.float32] | None:
    """The next message, flat, or None if the other side has gone."""
    head = pipe.read(8)
    size = 4 * int.from_bytes(head, "little")
    body = pipe.read(size)
    return np.frombuffer(body, "<f4") if len(head) == 8 and len(body) == size else None


def build_graph() -> tuple[Any, list[Any]]:
    """Spleeter's four-stem network in TensorFlow's default graph: its stereo input, its stems."""
    import tensorflow.compat.v1 as tf
    from spleeter.model import EstimatorSpecBuilder
    from spleeter.utils.configuration import load_configuration

    tf.disable_eager_execution()
    waveform = tf.placeholder(tf.float32, (None, 2))
    builder = EstimatorSpecBuilder({"waveform": waveform}, load_configuration("spleeter:4stems"))
    return waveform, [builder.outputs[stem] for stem in STEMS]


def main(checkpoint: str) -> None:
    # Whatever a library prints must stay out of the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    import tensorflow.compat.v1 as tf

    # Spleeter's Separator would load the model anew for each clip, and go on without one.
    waveform, stems = build_graph()
    session = tf.Session(
        config=tf.ConfigProto(
            intra_op_parallelism_threads=1, inter_op_parallelism_threads=1, device_count={"GPU": 0}
        )
    )
    try:
        tf.train.Saver().restore(session, checkpoint)
    except (tf.errors.OpError, ValueError, RuntimeError):
        sys.exit(BAD_CHECKPOINT)
    send(replies, np.zeros(0))
    while (mono := receive(sys.stdin.buffer)) is not None:
        stereo = session.run(stems, {waveform: np.stack([mono, mono], axis=1)})
        send(replies, np.mean(stereo, axis=2))


if __name__ == "__main__":
    main(sys.argv[1])
