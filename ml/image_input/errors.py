"""Error messages of `Model` and `Normalization`, as format strings."""

MESSAGES = {
    "truncated": "{0}: truncated, or not a TensorFlow Lite model; copy or export it again",
    "inputs": "expected a list of {0} input(s): call predict([img])",
    "scale": "scale must have 2 values (black, white), got {0!r}",
    "mean": "mean must have 3 values (r, g, b), got {0!r}",
    "stdev": "stdev must have 3 non-zero values (r, g, b), got {0!r}",
    "fit": "fit must be 'stretch', 'letterbox' or 'crop', got {0!r}",
    "roi": "roi must be (x, y, w, h) with w and h at least 1, got {0!r}",
    "overlap": "roi must overlap the {1} x {2} image, got {0!r}",
    "shape": (
        "expected an input shape (1, H, W, C) or (1, C, H, W) with C 1 or 3, got {0}: "
        "export an image model with batch=1"
    ),
}
