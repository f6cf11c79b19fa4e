"""Pipelines as TOML declares them. Edges follow from the stages' inputs and outputs, and are checked before a run."""

import graphlib
import tomllib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from repolake.catalog.errors import UsageError
from repolake.catalog.settings import Settings
from repolake.pipelines.recipe import PIPELINES
from repolake.stages.stage import CODE_MAP, Kind, Stage

_LATER_OUTPUTS = {"extract": "extracts", "ocr": "scans", "chunk": "chunks", "embed": "vectors"}


class _PipelineFile(msgspec.Struct, forbid_unknown_fields=True):
    description: str = ""
    extends: str | None = None
    stages: tuple[Stage, ...] = ()


@dataclass(frozen=True)
class Pipeline:
    name: str
    description: str
    stages: tuple[Stage, ...]  # each after those that it reads from

    def of_kind(self, kind: Kind) -> list[Stage]:
        return [stage for stage in self.stages if stage.kind == kind]

    @property
    def code_map(self) -> list[Stage]:
        return [stage for stage in self.stages if stage.kind in CODE_MAP]

    def edges(self) -> dict[tuple[str, str], list[str]]:
        """The tables that pass from one stage to another."""
        return _edges(self.stages)


def pipeline_names() -> list[str]:
    return sorted(file.stem for file in PIPELINES.glob("*.toml"))


def load_pipeline(name: str) -> Pipeline:
    """A shipped pipeline by its name, or the user's own by the path of its `.toml` file."""
    declared = _read(name)
    stages = _inherit(declared, seen=(name,))
    try:
        return Pipeline(Path(name).stem, declared.description, _ordered(stages))
    except ValueError as error:
        raise UsageError(f"pipeline {name}: {error}") from None


def check_tables(pipeline: Pipeline) -> None:
    """Check that the catalog has a place for each output. Apart from loading, because the schemas import Arrow."""
    from repolake.catalog.schemas import CONTENT_ADDRESSED, SCHEMAS, STORED

    allowed = {"walk": ["listing"], "read": SCHEMAS, "content": CONTENT_ADDRESSED, "corpus": STORED}
    for stage in pipeline.code_map:
        for table in stage.outputs:
            if table not in allowed[stage.kind]:
                raise UsageError(f"pipeline {pipeline.name}: {stage.kind} stage {stage.name} cannot make {table}")


def as_text(pipeline: Pipeline) -> str:
    width = max(len(stage.name) for stage in pipeline.stages)
    lines = [f"{pipeline.name}: {pipeline.description}"]
    for stage in pipeline.stages:
        flow = f"{', '.join(stage.inputs) or 'working tree'} -> {', '.join(stage.outputs)}"
        lines.append(f"  {stage.name:<{width}}  v{stage.version}  {stage.kind:<7}  {flow}")
    return "\n".join(lines)


def as_mermaid(pipeline: Pipeline) -> str:
    # Ids are prefixed because Mermaid reserves words such as `end`. Names are checked to be plain words.
    nodes = [f'  stage_{stage.name}["{stage.name}"]' for stage in pipeline.stages]
    edges = [f"  stage_{a} -->|{', '.join(tables)}| stage_{b}" for (a, b), tables in pipeline.edges().items()]
    return "\n".join(["flowchart LR", *nodes, *edges])


def _read(name: str) -> _PipelineFile:
    if not name.endswith(".toml") and name not in pipeline_names():
        raise UsageError(f"unknown pipeline {name!r}; there are {', '.join(pipeline_names())}")
    file = Path(name) if name.endswith(".toml") else PIPELINES / f"{name}.toml"
    try:
        return msgspec.convert(tomllib.loads(file.read_text(encoding="utf-8")), _PipelineFile)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"pipeline {name}: {error}") from None


def _inherit(declared: _PipelineFile, seen: tuple[str, ...]) -> list[Stage]:
    """A stage replaces the inherited one of the same name."""
    if declared.extends in seen:
        raise UsageError(f"pipeline {declared.extends} extends itself")
    inherited = _inherit(_read(declared.extends), (*seen, declared.extends)) if declared.extends else []
    replaced = {stage.name for stage in declared.stages}
    return [stage for stage in inherited if stage.name not in replaced] + list(declared.stages)


def _ordered(stages: list[Stage]) -> tuple[Stage, ...]:
    by_name = {stage.name: stage for stage in stages}
    for stage in stages:
        if by_name[stage.name] is not stage:
            raise ValueError(f"two stages are called {stage.name}")
    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter(dict.fromkeys(by_name, ()))
    edges = _edges(tuple(stages))
    for source, target in edges:
        order.add(target, source)
    try:
        names = list(order.static_order())
    except graphlib.CycleError as error:
        raise ValueError(f"stages form a cycle: {' -> '.join(error.args[1])}") from None
    for kind in ("walk", "read"):
        if sum(stage.kind == kind for stage in stages) != 1:
            raise ValueError(f"there must be exactly one stage of kind {kind}")
    for stage in stages:
        _check_kind(stage, {by_name[source].kind for source, target in edges if target == stage.name})
    return tuple(sorted((by_name[name] for name in names), key=lambda stage: stage.kind not in CODE_MAP))


def _edges(stages: tuple[Stage, ...]) -> dict[tuple[str, str], list[str]]:
    makers: dict[str, str] = {}
    for stage in stages:
        for table in stage.outputs:
            if makers.setdefault(table, stage.name) != stage.name:
                raise ValueError(f"stages {makers[table]} and {stage.name} both make {table}")
    edges: dict[tuple[str, str], list[str]] = {}
    for stage in stages:
        for table in stage.inputs:
            if table not in makers:
                raise ValueError(f"stage {stage.name} needs {table}, which no stage makes")
            edges.setdefault((makers[table], stage.name), []).append(table)
    return edges


def _check_kind(stage: Stage, upstream: set[Kind]) -> None:
    if unknown := set(stage.settings) - set(Settings.__struct_fields__):
        raise ValueError(f"stage {stage.name} names the unknown setting {min(unknown)}")
    match stage.kind:
        case kind if kind in _LATER_OUTPUTS and stage.outputs != (_LATER_OUTPUTS[kind],):
            raise ValueError(f"{kind} stage {stage.name} must make {_LATER_OUTPUTS[kind]}")
        case "read" if upstream != {"walk"} or "files" not in stage.outputs:
            raise ValueError(f"read stage {stage.name} must take the walk's listing and make files")
        case "content" if upstream != {"read"} or len(stage.inputs) != 1 or len(stage.outputs) != 1:
            raise ValueError(f"content stage {stage.name} must take one table of the read stage and make one")
        case "corpus" if not upstream <= {"read", "content"}:
            raise ValueError(f"corpus stage {stage.name} can take only what read and content stages make")
        case "corpus" if not (stage.context and stage.changes and "lookups" in stage.outputs):
            raise ValueError(f"corpus stage {stage.name} needs `context`, `changes` and the output lookups")
