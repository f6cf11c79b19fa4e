import pytest

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import find_root, index_folder


def test_the_root_is_the_top_of_the_working_tree_or_the_folder_itself(make_repo):
    repo, plain = make_repo({"a/b/c.py": ""}), make_repo({"a/c.py": ""}, git=False)
    repo.git("worktree", "add", "-q", "a/second")
    assert find_root(repo.root / "a" / "b") == repo.root
    assert find_root(repo.root / "a" / "second" / "a") == repo.root / "a" / "second"
    assert find_root(plain.root / "a") == plain.root / "a"


def test_a_wrong_root_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RepolakeError, match="absent does not exist"):
        find_root(tmp_path / "absent")
    with pytest.raises(RepolakeError, match="file is not a folder"):
        find_root(tmp_path / "file")


def test_a_working_tree_has_one_index_by_any_name(tmp_path, home):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    assert index_folder(tmp_path / "link") == index_folder(tmp_path / "real") != index_folder(tmp_path)
    assert index_folder(tmp_path).is_relative_to(home)
