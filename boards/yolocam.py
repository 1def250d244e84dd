"""Freezes yolocam's `ml`, then includes OpenMV's own manifest for `options.board`.

`options.heads` and `options.features` list the optional parts to freeze; by default all of them.
"""

import glob
import os

# The paths under ml/ that only one optional part needs. A directory ends with a slash.
PATHS_BY_OPTION = {
    "heads": {
        "pose": ["postprocessing/yolov8_pose.py"],
        "seg": [
            "postprocessing/yolov8_seg.py",
            "postprocessing/formats/prototypes.py",
            "kernels/mask.py",
        ],
        # Tiling imports oriented.py too, but only for results with corners.
        "obb": ["postprocessing/yolov8_obb.py", "kernels/oriented.py"],
        "yolov5": ["postprocessing/yolov5.py", "postprocessing/formats/yolov5.py"],
    },
    "features": {
        "tracking": ["tracking/", "counting.py", "following.py"],
        "tiling": ["tiling/"],
    },
}

excluded_paths = ["typedefs.py"]  # Device code imports it only under TYPE_CHECKING.
for option_name, paths_by_part in PATHS_BY_OPTION.items():
    selected_parts = getattr(options, option_name)
    if selected_parts is None:
        continue
    if not set(selected_parts) <= set(paths_by_part):
        raise ValueError(
            f"{option_name} must be a list of names from {list(paths_by_part)}, "
            f"got {selected_parts!r}"
        )
    for part, paths in paths_by_part.items():
        if part not in selected_parts:
            excluded_paths += paths

for source_path in sorted(glob.glob("../ml/**/*.py", recursive=True)):
    relative_path = os.path.relpath(source_path, "../ml")
    if not relative_path.startswith(tuple(excluded_paths)):
        module(f"ml/{relative_path}", base_path="..", opt=3)

# With `prepend`, OpenMV's `require` calls resolve to the packages in overrides/ first.
add_library("yolocam", "overrides", prepend=True)
include(f"$(OMV_LIB_DIR)/../../boards/{options.board}/manifest.py")
