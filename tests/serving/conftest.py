import json
import subprocess
import sys
from pathlib import Path

import pytest

from repolake.catalog.settings import load_settings
from repolake.pipelines.live import LiveIndex
from repolake.serving.registry import operations
from repolake.serving.session import Session, ask

SHOP = {
    "shop/__init__.py": "",
    "shop/text.py": '''\
import re


def slugify(value):
    """Make a slug.

    More words.
    """
    return re.sub("[^a-z]+", "-", clean(value))


def clean(value):
    return value.strip()
''',
    "shop/models.py": """\
from shop.text import slugify


class Model:
    def __init__(self, name):
        self.name = name

    def save(self):
        return slugify(self.name)


class Product(Model):
    def save(self):
        return super().save()


class Book(Product):
    def __init__(self):
        super().__init__("book")


def save():
    pass
""",
    "shop/views.py": """\
from shop.models import Book, Model, Product
from shop.text import slugify


def store(item: Model):
    item.save()


def create():
    product = Product(slugify("a"))
    product.save()
    Book()
    return Model(slugify("b"))


def unknown(anything):
    anything.slugify()
""",
    "tests/test_text.py": "from shop.text import slugify\n\n\ndef test_slugify():\n    assert slugify('A') == '-'\n",
    "notes/read me 你好.md": "# Notes\r\nCall slugify first.\r\n",
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\0",
}


class Opened:
    """A repository with a session on it, asked in this process."""

    def __init__(self, repo, **settings):
        self.repo = repo
        self.root = repo.root
        loaded = load_settings(repo.root, settings)
        self.session = Session(repo.root, loaded, LiveIndex(repo.root, loaded, "check"))

    def reply(self, operation, **arguments):
        return ask(self.session, operations()[operation], arguments)

    def text(self, operation, **arguments):
        return self.reply(operation, **arguments).render()

    def json(self, operation, **arguments):
        return json.loads(self.text(operation, format="json", **arguments))

    def rows(self, operation, *keys, **arguments):
        return [tuple(item[key] for key in keys) for item in self.json(operation, **arguments)["items"]]


@pytest.fixture(scope="session")
def open_repo(make_repo):
    opened = []

    def open_(files, **settings):
        opened.append(Opened(make_repo(files), **settings))
        return opened[-1]

    yield open_
    for each in opened:
        each.session.live.close()


@pytest.fixture(scope="session")
def shop(open_repo):
    """Scanned, and shared: do not edit it."""
    opened = open_repo(SHOP)
    opened.json("status")
    return opened


@pytest.fixture(scope="session")
def program():
    return str(Path(sys.executable).with_name("repolake"))


@pytest.fixture(scope="session")
def cli(program):
    """`cli(folder, *argv)` runs the real command in a folder."""

    def run(folder, *argv):
        return subprocess.run(
            [program, *map(str, argv)], cwd=folder, capture_output=True, encoding="utf-8", timeout=120
        )

    return run
