"""Exports Keras MobileNetV2 and InceptionV3 with seeded weights: python keras_nets.py FOLDER

Each becomes NAME.pb (frozen; image -> Identity), NAME/ (a SavedModel; image -> scores) and
NAME.tflite, beside NAME.input.npy and TensorFlow's answer, NAME.output.npy.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

NETWORKS = {
    "keras_mobilenet_v2": (keras.applications.MobileNetV2, 224),
    "keras_inception_v3": (keras.applications.InceptionV3, 299),
}


def give_life(model: keras.Model, images: np.ndarray, random: np.random.Generator) -> None:
    """With its initial statistics a network's signal fades, and any answer would pass a test."""
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(random.uniform(0.5, 1.5, layer.beta.shape))
    model(images, training=True)


def export(name: str, folder: Path) -> None:
    make, side = NETWORKS[name]
    keras.utils.set_random_seed(1)
    random = np.random.default_rng(1)
    model = make(weights=None)
    images = random.uniform(-1, 1, (2, side, side, 3)).astype(np.float32)
    give_life(model, images, random)

    signature = [tf.TensorSpec((None, side, side, 3), tf.float32, "image")]
    serve = tf.function(lambda image: {"scores": model(image)}, input_signature=signature)
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serving_default", serve)
    archive.write_out(str(folder / name), verbose=False)
    frozen = convert_variables_to_constants_v2(serve.get_concrete_function())
    (folder / f"{name}.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
    np.save(folder / f"{name}.input.npy", images[:1])
    np.save(folder / f"{name}.output.npy", serve(images[:1])["scores"])
    lite = tf.lite.TFLiteConverter.from_concrete_functions([frozen]).convert()
    (folder / f"{name}.tflite").write_bytes(lite)


if __name__ == "__main__":
    for network in NETWORKS:
        export(network, Path(sys.argv[1]))
