"""Project files: which files share global usings, and the usings that the build adds."""

import re

from repolake.stages.resolve.world import World

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_USING = re.compile(r"<Using\s([^<>]*)>")
_ATTRIBUTE = re.compile(r"""(\w{1,20})\s*=\s*["']([^"']*)""")


def project_of(world: World, path: str) -> str | None:
    """The nearest project file in the folders above a path."""
    return world.remember(_project_in, world, path.rpartition("/")[0])


def _project_in(world: World, folder: str) -> str | None:
    own = next((path for path in world.inside(folder) if path.endswith(".csproj")), None)
    return own or (project_of(world, folder) if folder else None)


def build_usings(world: World, project: str) -> list[tuple[str, str]]:
    """The `<Using>` items of a project and of the folders above it, each with its alias or ""."""
    steps = project.split("/")
    shared = [
        "/".join((*steps[:n], f"Directory.Build.{kind}")) for n in range(len(steps)) for kind in ("props", "targets")
    ]
    return [using for path in (project, *shared) for using in world.manifest(path, _usings) or ()]


def _usings(text: str) -> list[tuple[str, str]]:
    items = [dict(_ATTRIBUTE.findall(item)) for item in _USING.findall(_COMMENT.sub("", text))]
    return [
        (name.strip(), item.get("Alias", "")) for item in items for name in item.get("Include", "").split(";") if name
    ]
