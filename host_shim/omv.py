"""Desktop implementation of `omv`: the version of the firmware that is emulated."""

version_major = 5
version_minor = 0
version_patch = 0
