"""The installed version."""


def version() -> str:
    from importlib.metadata import version as installed

    return installed("repolake")
