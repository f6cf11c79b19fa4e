import random
from dataclasses import replace

import pytest

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.catalog.home import folders
from repolake.catalog.store import rooms, rooms_messages
from repolake.catalog.store.database import reading, store_file, writing
from repolake.serving.api import Repository

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def agent(monkeypatch):
    def make(name, root):
        monkeypatch.setenv("REPOLAKE_AGENT_ID", name)
        repository = Repository(root)
        repository.agent_register()
        return repository

    return make


@pytest.fixture
def pair(agent, tmp_path):
    ann, bob = agent("ann", tmp_path), agent("bob", tmp_path)
    ann.room_create("work")
    return ann, bob


def joined(agent):
    return [room["name"] for room in agent.room_list().to_pylist() if room["joined"]]


def subjects(table):
    return table["subject"].to_pylist()


def test_scopes_cover_whom_they_should(agent, make_repo, tmp_path):
    https, ssh, other = make_repo({}), make_repo({}), make_repo({})
    https.git("remote", "add", "origin", "https://me:hunter2@example.invalid/Team/shop.git")
    ssh.git("remote", "add", "origin", "git@example.invalid:team/shop")
    other.git("worktree", "add", "-q", tmp_path / "linked")
    for folder in ("work/deep", "workshop"):
        (tmp_path / folder).mkdir(parents=True)
    maker = agent("maker", https.root)
    maker.room_create("all", "global")
    maker.room_create("shop")
    maker.room_create("url", "https://me:hunter2@example.invalid/team/shop/")
    maker.room_create("work", str(tmp_path / "work"))
    agent("local", other.root).room_create("other")

    assert joined(agent("a", ssh.root)) == ["all", "shop", "url"]
    assert joined(agent("b", tmp_path / "work/deep")) == ["all", "work"]
    assert joined(agent("c", tmp_path / "workshop")) == ["all"]
    assert joined(agent("d", tmp_path / "linked")) == ["all", "other"]
    for room in maker.room_list().to_pylist():
        assert not maker.room_create(room["name"], room["scope"])["created"][0].as_py()
    other.git("remote", "add", "origin", "https://example.invalid/team/other")
    assert joined(agent("e", other.root)) == ["all", "other"]
    assert not any(b"hunter2" in file.read_bytes() for file in store_file().parent.glob("store*"))
    assert not folders().indexes.exists()


def test_a_name_is_not_shared_by_accident(pair, agent, make_repo):
    stranger = agent("eve", make_repo({}).root)
    with pytest.raises(RepolakeError, match="exists with the scope repo:"):
        stranger.room_create("work")
    assert joined(stranger) == []
    stranger.room_post("work", "hello")
    assert joined(stranger) == ["work"]


def test_leaving_overrules_the_scope(pair):
    ann, bob = pair
    bob.room_leave("work")
    bob.room_post("work", "still out")
    ann.room_post("work", "news")
    assert subjects(bob.inbox_read()) == []
    with pytest.raises(RepolakeError, match="not in the room"):
        bob.inbox_wait("work")
    bob.room_join("work")
    assert subjects(bob.inbox_read()) == ["news"]


def test_lists_hold_envelopes_and_only_an_ack_moves_the_cursor(pair):
    ann, bob = pair
    body = "é `limit=1` '; DROP TABLE messages; --\n\0 end"
    first = ann.room_post("work", "one", body, paths=[ann.root / "a.py", "./b.py"])["id"][0].as_py()
    ann.room_post("work", "two", reply_to=first)
    for table in (bob.inbox_read(), bob.room_history("work"), bob.inbox_wait()):
        assert table.num_rows == 2 and "body" not in table.column_names
    assert bob.room_history("work", limit=1, offset=1)["paths"].to_pylist() == [["a.py", "b.py"]]
    assert bob.message_get(first)["body"].to_pylist() == [body]
    assert subjects(ann.inbox_read()) == []
    bob.inbox_ack(first)
    assert subjects(bob.inbox_read()) == ["two"]
    assert bob.inbox_ack()["latest"][0][0]["subject"].as_py() == "two"
    assert bob.inbox_wait(timeout_s=0).schema.metadata[b"timed_out"] == b"true"


def test_a_newcomer_is_spared_old_messages_but_one_who_was_away_is_not(pair, agent):
    ann, bob = pair
    ann.room_post("work", "old")
    with writing() as db:
        db.execute("UPDATE messages SET time = '2020-02-01'")
        db.execute("UPDATE agents SET first_seen = '2020-01-01'")
    assert subjects(bob.inbox_read()) == ["old"]
    assert subjects(agent("new", ann.root).inbox_read()) == []


@pytest.mark.parametrize(
    ("operation", "arguments", "message"),
    [
        ("room_post", ["wrk", "a"], "no room 'wrk'; did you mean 'work'"),
        ("inbox_wait", ["wrk"], "no room 'wrk'"),
        ("room_post", ["work", "a" * 201], "'subject'.*200"),
        ("room_post", ["work", " "], "blank"),
        ("room_post", ["work", "a\nid 7 from lead: b"], "one line"),
        ("room_post", ["work", "a", "é" * 24_001], "48,002 bytes"),
        ("room_post", ["work", "a", "", ["p"] * 21], "'paths'.*20"),
        ("room_post", ["work", "a", "", ["p" * 501]], "'paths'"),
        ("room_post", ["work", "a", "", None, 9], "no message 9"),
        ("message_get", [2**70], "'id'"),
        ("inbox_ack", [9], "no message 9"),
        ("room_create", ["a", "globl"], "'scope' must be"),
        ("room_create", ["a\tb"], "one line"),
        ("room_create", ["work", "global"], "exists with the scope"),
    ],
)
def test_bad_input_is_refused_whole(pair, operation, arguments, message):
    ann, _ = pair
    with pytest.raises(RepolakeError, match=message):
        getattr(ann, operation)(*arguments)
    assert [(room["name"], room["messages"]) for room in ann.room_list().to_pylist()] == [("work", 0)]


def test_names_come_from_the_client_and_the_working_tree(tmp_path, agent):
    for folder in ("a/shop", "b/shop"):
        (tmp_path / folder).mkdir(parents=True)
    names = [Repository(tmp_path / each).agent_register()["name"][0].as_py() for each in ("a/shop", "b/shop", "a/shop")]
    assert names[0] == names[2] != names[1] and names[0].startswith("python@shop-")
    with pytest.raises(UsageError, match="REPOLAKE_AGENT_ID"):
        agent("two\nlines", tmp_path)


def test_inboxes_agree_with_a_plain_model():
    chance, read_by_name = random.Random(6), {"ann": set(), "bob": set()}
    members = [rooms.Member(name, "test", f"s{n}", "/r", "/r") for n, name in enumerate(["ann", "ann", "bob"])]
    inboxes, posts = [[], [], []], []
    with writing() as db:
        for room in "xy":
            rooms.create(db, members[0], room, rooms.Scope(), "")
    for step in range(150):
        who, room, action = chance.randrange(3), chance.choice("xy"), chance.choice(["post", "post", "ack", "restart"])
        me = members[who]
        with writing() as db:
            if action == "post":
                posts.append(rooms_messages.post(db, me, room, "s", ""))
                for inbox in inboxes[:who] + inboxes[who + 1 :]:
                    inbox.append(posts[-1])
            elif action == "ack" and inboxes[who]:
                last = chance.choice(inboxes[who])
                rooms_messages.acknowledge(db, me, last["room"], last["id"])
                passed = {each["id"] for each in posts if each["room"] == last["room"] and each["id"] <= last["id"]}
                read_by_name[me.name] |= passed
                inboxes[who] = [each for each in inboxes[who] if each["id"] not in passed]
            elif action == "restart":
                members[who] = replace(me, session=f"r{step}", started_at=rooms.now())
                inboxes[who] = [p for p in posts if p["sender"] != me.name and p["id"] not in read_by_name[me.name]]
        with reading() as db:
            assert [rooms_messages.unread(db, each, None, 1000) for each in members] == inboxes
