include("../yolocam.py", board="OPENMVPT", heads=options.heads, features=options.features)
