include("../yolocam.py", board="OPENMV_N6", heads=options.heads, features=options.features)
