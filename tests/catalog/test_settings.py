import pytest

from repolake.catalog.errors import UsageError
from repolake.catalog.settings import LiveSettings, explain_settings, load_settings


@pytest.fixture
def user_file(home):
    (home / "config").mkdir()
    return home / "config" / "config.toml"


def test_each_layer_beats_those_before_it(tmp_path, user_file, monkeypatch):
    def explained(flags=None):
        return next(row[1:] for row in explain_settings(tmp_path, flags) if row.name == "max_file_mb")

    assert explained() == (32, "default")
    user_file.write_text("max_file_mb = 1")
    assert explained() == (1, str(user_file))
    (tmp_path / "repolake.toml").write_text("max_file_mb = 2")
    assert explained() == (2, "repolake.toml")
    monkeypatch.setenv("REPOLAKE_MAX_FILE_MB", "3")
    assert explained({"max_file_mb": None}) == (3, "REPOLAKE_MAX_FILE_MB")
    assert explained({"max_file_mb": 4}) == (4, "flag")


def test_exclusions_add_up(tmp_path, user_file, monkeypatch):
    user_file.write_text('exclude = ["private/"]')
    (tmp_path / "repolake.toml").write_text('exclude = ["gen/"]')
    monkeypatch.setenv("REPOLAKE_EXCLUDE", "*.min.js, *.map")
    assert load_settings(tmp_path).exclude == ("private/", "gen/", "*.min.js", "*.map")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('ray_address = "127.0.0.1:1"', "may not set ray_address"),
        ("sql_memory_mb = 99999", "may not set sql_memory_mb"),
        ("exclued = []", "unknown setting 'exclued'"),
        ('max_file_mb = "many"', "max_file_mb"),
        ("max_file_mb = 100000", "max_file_mb"),
        ("exclude = [1]", "exclude"),
        ('exclude = ["!private/"]', "negated"),
        ("exclude = [", "repolake.toml"),
    ],
)
def test_a_wrong_setting_gets_one_line_that_names_it(tmp_path, text, named):
    (tmp_path / "repolake.toml").write_text(text)
    with pytest.raises(UsageError, match=named) as raised:
        load_settings(tmp_path)
    assert "\n" not in str(raised.value)


def test_the_repository_file_cannot_lead_outside(tmp_path):
    (tmp_path / "outside.toml").write_text("token = 1")
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo" / "repolake.toml").symlink_to("../outside.toml")
    with pytest.raises(UsageError, match="link out of the repository"):
        load_settings(tmp_path / "repo")


def test_live_settings_follow_the_file_and_keep_the_flags(tmp_path):
    file = tmp_path / "repolake.toml"
    file.write_text('exclude = ["old/"]')
    live = LiveSettings(tmp_path, load_settings(tmp_path, {"workers": 3, "exclude": ["flag/"]}))
    file.write_text('exclude = ["newer/"]')
    assert (live.get().workers, live.get().exclude) == (3, ("newer/", "flag/"))
