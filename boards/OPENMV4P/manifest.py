include("../yolocam.py", board="OPENMV4P", heads=options.heads, features=options.features)
