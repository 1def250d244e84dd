"""Post-processors: callables of `(model, inputs, outputs)` for `ml.Model`."""
