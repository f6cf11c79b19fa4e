import pytest

from repolake.catalog.errors import UsageError
from repolake.pipelines.dag import as_mermaid, as_text, check_tables, load_pipeline, pipeline_names


def stage(name, kind, inputs, outputs, more=""):
    fields = {"name": name, "version": 1, "kind": kind, "call": "m:f", "inputs": inputs, "outputs": outputs}
    return "\n".join(["[[stages]]", *(f"{key} = {value!r}" for key, value in fields.items()), more, ""])


@pytest.mark.parametrize("name", pipeline_names())
def test_shipped_pipelines_are_sound(name):
    pipeline = load_pipeline(name)
    check_tables(pipeline)
    assert [each.name for each in pipeline.stages][:4] == ["walk", "hash", "parse", "resolve"]


def test_edges_follow_from_inputs_and_outputs():
    pipeline = load_pipeline("code")
    assert "stage_hash -->|files, manifests| stage_resolve" in as_mermaid(pipeline)
    assert "sources -> facts" in as_text(pipeline)


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (stage("chunk", "content", ["pages"], ["chunks"]), "stage chunk needs pages, which no stage makes"),
        (stage("again", "content", ["sources"], ["facts"]), "parse and again both make facts"),
        (stage("parse", "content", ["refs"], ["facts"]), "cycle"),
        (
            stage("a", "content", ["sources"], ["x"]) + stage("a", "content", ["sources"], ["y"]),
            "two stages are called a",
        ),
        (stage("late", "content", ["facts"], ["x"]), "content stage late must take one table of the read stage"),
        (stage("second", "walk", [], ["x"]), "exactly one stage of kind walk"),
        (stage("chunk", "content", ["sources"], ["nowhere"]), "chunk cannot make nowhere"),
        (stage("odd", "content", ["sources"], ["x"], "colour = 1"), "unknown field `colour`"),
        (stage("a] --> b", "content", ["sources"], ["x"]), "name"),
        ("[[stages", "wrong.toml"),
    ],
)
def test_a_wrong_pipeline_fails_before_it_runs(tmp_path, stages, message):
    (tmp_path / "wrong.toml").write_text(f'extends = "code"\n{stages}')
    with pytest.raises(UsageError, match=message):
        check_tables(load_pipeline(str(tmp_path / "wrong.toml")))


def test_an_unknown_pipeline_lists_the_known_ones():
    with pytest.raises(UsageError, match="there are code, default"):
        load_pipeline("everything")
