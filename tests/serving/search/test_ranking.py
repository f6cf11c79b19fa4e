import random

from repolake.serving.search.lanes import Chunk
from repolake.serving.search.path_hints import hints_of
from repolake.serving.search.ranking import Rules, rank


def chunk(number, path, length=500):
    is_test, is_prose = "test" in path, path.endswith(".md")
    kind, symbol = ("document", None) if is_prose else ("function", number)
    return Chunk(
        number, path, "repo", is_test, kind, symbol, "f", 1, 2, None, "x" * length, None if is_test else number
    )


def order(chunks, query="anything", **rules):
    return [hit.chunk.id for hit in rank(query, {"keyword": chunks}, Rules(**rules))]


def test_a_source_its_test_and_its_manual_have_one_subject():
    paths = ["a/retry.py", "retry/index.ts", "t/RetryTests.cs", "test_retry.py", "retry.spec.ts", "docs/retries.md"]
    assert len({hints_of(path).subject for path in paths}) == 1
    assert hints_of("a/tests.py").subject != hints_of("b/tests.py").subject


def test_a_source_gains_from_its_namesakes():
    for namesake in ("test_retry.py", "retry.md"):
        chunks = [chunk(1, "other.py"), chunk(2, "retry.py"), chunk(3, namesake)]
        assert (order(chunks)[0], order(chunks, namesakes=0)[0]) == (2, 1)


def test_the_test_of_a_good_source_comes_before_other_tests():
    chunks = [chunk(1, "retry.py"), chunk(2, "test_other.py"), chunk(3, "test_retry.py")]
    assert (order(chunks), order(chunks, own_tests=0)) == ([1, 3, 2], [1, 2, 3])


def test_length_and_path_words_decide_between_close_hits():
    assert order([chunk(1, "a.py", length=30), chunk(2, "b.py")]) == [2, 1]
    assert order([chunk(1, "server/a.py"), chunk(2, "client/b.py")], "fix(client): skip") == [2, 1]


def test_ranking_keeps_each_hit_once_and_best_first():
    rng = random.Random(0)
    paths = [form.format(name) for name in "abc" for form in ("{}x.py", "b/{}x.py", "test_{}x.py", "{}x.md")]
    for _ in range(50):
        chunks = [chunk(number, rng.choice(paths), rng.randrange(1, 3000)) for number in range(1, 40)]
        lanes = {lane: rng.sample(chunks, 15) for lane in ("keyword", "vector", "graph")}
        hits = rank("ax", lanes, Rules())
        assert sorted(hit.chunk.id for hit in hits) == sorted({each.id for lane in lanes.values() for each in lane})
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
