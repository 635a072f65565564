"""What TensorFlow's converter makes of Keras models, beside its own interpreter."""

import foveal as fv
import numpy as np
import pytest
from release_support import tensorflow_or_skip

tf = tensorflow_or_skip()
keras = tf.keras
SIDE = 96
IMAGES = np.random.default_rng(0).uniform(-1, 1, (8, SIDE, SIDE, 3)).astype("f4")


def segmenter():
    layers = keras.layers
    image = keras.Input((SIDE, SIDE, 3))
    near = layers.Conv2D(16, 3, padding="same", activation="gelu")(image)
    x = layers.SeparableConv2D(32, 3, padding="same", dilation_rate=2)(layers.MaxPool2D()(near))
    x = layers.AveragePooling2D(4)(layers.PReLU(shared_axes=[1, 2])(x))
    tokens = layers.LayerNormalization()(layers.Reshape((-1, 32))(x))
    x = x + layers.Reshape(x.shape[1:])(layers.MultiHeadAttention(2, 16)(tokens, tokens))
    x = layers.UpSampling2D(2, interpolation="bilinear")(layers.UpSampling2D()(x))
    x = layers.Conv2DTranspose(16, 3, 2, "same", activation="swish")(x)
    x = layers.Cropping2D(3)(layers.Concatenate()([x, near]))
    return keras.Model(image, layers.Softmax()(layers.Conv2D(4, 1)(x)))


def application(name, **options):
    make = getattr(keras.applications, name)
    return lambda: make(weights=None, input_shape=(SIDE, SIDE, 3), classes=10, **options)


NETWORKS = {
    "MobileNetV2": application("MobileNetV2"),
    "MobileNetV3": application("MobileNetV3Small", include_preprocessing=False),
    "InceptionV3": application("InceptionV3"),
    "segmenter": segmenter,
}


def seeded(name):
    from keras_nets import give_life

    keras.utils.set_random_seed(1)
    give_life(model := NETWORKS[name](), IMAGES, np.random.default_rng(1))
    return model


def convert(model, path, weights):
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if weights != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if weights == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if weights == "int8, and activations":
        converter.representative_dataset = lambda: ([image[None]] for image in IMAGES)
    path.write_bytes(converter.convert())
    return path


def interpret(path, image):
    peer = tf.lite.Interpreter(str(path))
    peer.allocate_tensors()
    peer.set_tensor(peer.get_input_details()[0]["index"], image[None])
    peer.invoke()
    return peer.get_tensor(peer.get_output_details()[0]["index"])[0]


@pytest.mark.parametrize("weights", ["float32", "float16"])
@pytest.mark.parametrize("name", NETWORKS)
def test_conversion(device, tmp_path, name, weights):
    path = convert(seeded(name), tmp_path / "model.tflite", weights)
    want = np.stack([interpret(path, image) for image in IMAGES[:2]])
    assert np.abs(want[0] - want[1]).max() > 1e-2 * want.max(), "the image must matter"
    [got] = fv.Session(path, device=device).run(IMAGES[:2]).values()
    np.testing.assert_allclose(got, want, 0, 1e-4 * want.max(), strict=True)


@pytest.mark.parametrize("weights", ["int8", "int8, and activations"])
def test_quantised_conversion_is_refused_by_name(tmp_path, weights):
    session = fv.Session(convert(seeded("segmenter"), tmp_path / "model.tflite", weights))
    with pytest.raises(fv.UnsupportedError, match=r"FULLY_CONNECTED \(quantised\)"):
        session.run(IMAGES[:1])
