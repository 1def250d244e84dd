include("../yolocam.py", board="OPENMV4", heads=options.heads, features=options.features)
