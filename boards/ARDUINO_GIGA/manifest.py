include("../yolocam.py", board="ARDUINO_GIGA", heads=options.heads, features=options.features)
