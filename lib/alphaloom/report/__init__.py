"""Tables and one self-contained page, from what the pipeline wrote."""
