include("../yolocam.py", board="MPS2_AN500", heads=options.heads, features=options.features)
