"""The files that `make bundle` writes for a camera's drive."""

from scripts.support import bundle

FORWARDED_FIRMWARE_MODULES = {
    "ml/apps",
    "ml/postprocessing/darknet",
    "ml/postprocessing/edgeimpulse",
    "ml/postprocessing/mediapipe",
}


def test_bundle_has_each_device_module_and_the_firmware_forwarders():
    bundled_modules = {name.rpartition(".")[0] for name in bundle.compile_bundle()}
    device_modules = {name.removesuffix(".py") for name in bundle.find_sources()}
    assert bundled_modules == device_modules | FORWARDED_FIRMWARE_MODULES
