def run() -> None:
    """Check a project's inputs, and hash the installed code, so that DVC reruns the stages after an upgrade."""
    from alphaloom.project import layout
    from alphaloom.project.inputs import require_inputs
    from alphaloom.storage.files import write_text
    from alphaloom.storage.hashing import code_hash

    require_inputs()
    write_text(layout.CODE_HASH, code_hash() + "\n")
