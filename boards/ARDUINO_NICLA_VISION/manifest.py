include(
    "../yolocam.py", board="ARDUINO_NICLA_VISION", heads=options.heads, features=options.features
)
