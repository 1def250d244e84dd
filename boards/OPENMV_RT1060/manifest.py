include("../yolocam.py", board="OPENMV_RT1060", heads=options.heads, features=options.features)
