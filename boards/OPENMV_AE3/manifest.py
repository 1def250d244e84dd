include("../yolocam.py", board="OPENMV_AE3", heads=options.heads, features=options.features)
