include(
    "../yolocam.py", board="ARDUINO_PORTENTA_H7", heads=options.heads, features=options.features
)
