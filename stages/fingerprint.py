def run() -> None:
    """Record a hash of the installed code, so that DVC reruns a project's stages after an upgrade."""
    from alphaloom.runtime import layout
    from alphaloom.runtime.files import write_text
    from alphaloom.runtime.hashing import code_hash

    write_text(layout.CODE_HASH, code_hash() + "\n")
