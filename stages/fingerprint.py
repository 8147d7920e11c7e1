def run() -> None:
    """Hash the input files, the `models` and the code, so that DVC reruns the stages that they affect."""
    from alphaloom.params import load_params
    from alphaloom.project import layout
    from alphaloom.project.fingerprints import write_fingerprints

    write_fingerprints(load_params(layout.PARAMS))
