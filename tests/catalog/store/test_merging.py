import random

import pytest

from repolake.catalog.store.database import writing
from repolake.catalog.store.memory import memories, merging
from repolake.catalog.store.memory.records import Memory, Scope


@pytest.mark.parametrize("seed", range(5))
def test_any_exchanges_end_with_every_value_once_and_the_latest_standing(home, seed):
    rng, scopes, written = random.Random(seed), [Scope(f"/{name}", "ada") for name in "abc"], {}

    def send(db, source, target):
        return {merging.merge(db, target, record) for record in list(merging.records(db, source))}

    with writing() as db:
        for step in range(60):
            key = rng.choice("wxyz")
            memories.put(db, rng.choice(scopes), Memory(key=key, value=str(step)))
            written.setdefault(key, []).insert(0, str(step))
            if rng.random() < 0.3:
                send(db, *rng.sample(scopes, 2))
        for source in scopes[1:]:
            send(db, source, scopes[0])
            assert send(db, source, scopes[0]) == {"unchanged"}
        merged = merging.records(db, scopes[0])
        assert {each.key: [one.value for one in (each, *each.earlier)] for each in merged} == written
