"""A small repository in many languages that changes at random. Its few names keep colliding and vanishing."""

import shutil

MODULES = ("alpha", "beta", "gamma")
FUNCTIONS = ("run", "load", "save")
TYPES = ("Base", "Shape", "Store")

# For each language: where a file can be, how it starts, and its possible parts. {m} is a module, {f} and {g} are
# functions, {T} and {U} are types.
LANGUAGES = [
    (
        ["py/{m}.py", "py/{m}/__init__.py", "py/src/{m}.py", "py/{m}/{n}.py"],
        "",
        [
            "from {m} import {f}, {T}",
            "from {m} import *",
            "from .{m} import {f} as {g}",
            "import {m}\n{m}.{f}()",
            "def {f}() -> '{T}':\n    return {g}().{f}()",
            "def {f}():\n    return {T}()",
            "class {T}({U}):\n    def {f}(self):\n        self.{g}()",
            "class {T}:\n    def {f}(self): pass",
            "{T}().{f}()",
            "def use(thing):\n    thing.{f}()",
        ],
    ),
    (
        ["web/{m}.ts", "web/{m}/index.ts", "web/{m}.js", "web/lib/{m}.tsx"],
        "",
        [
            "import {{ {f}, {T} }} from './{m}';",
            "import {{ {g} }} from '@lib/{m}';",
            "export * from './{m}';",
            "export {{ default as {f} }} from './{m}';",
            "export default function () {{}}",
            "export function {f}() {{ {g}(); return new {T}(); }}",
            "export class {T} extends {U} {{ {f}() {{ this.{g}(); }} }}",
            "new {T}().{f}();",
        ],
    ),
    (
        ["go/{m}/{n}.go"],
        'package {m}\nimport other "example.test/one/{n}"',
        [
            "func {f}() {{ {g}(); other.{T}Of() }}",
            "func {T}Of() *{T} {{ return nil }}",
            "type {T} struct {{ {U} }}",
            "type {T} interface {{ {f}() }}",
            "func (x *{T}) {f}() {{ x.{g}() }}",
        ],
    ),
    (
        ["java/{m}/{T}.java"],
        "package {m};\nimport {n}.*;",
        [
            "class {T} extends {U} {{ void {f}() {{ {g}(); {g}(1); }} }}",
            "class {T} {{ {U} {f}(int a) {{ return new {U}().{g}(a); }} void {f}() {{}} }}",
            "interface {T} {{ void {f}(); }}",
        ],
    ),
    (
        ["rust/src/lib.rs", "rust/src/{m}.rs", "rust/src/{m}/mod.rs"],
        "",
        [
            "pub mod {m};",
            "pub use crate::{m}::*;",
            "use crate::{m}::{{{f}, {T}}};",
            "pub fn {f}() {{ {g}(); crate::{m}::{g}(); }}",
            "pub struct {T};",
            "impl {T} {{ pub fn {f}(&self) {{ self.{g}(); }} }}",
        ],
    ),
    (
        ["c/{m}.c", "c/{m}.h", "c/include/{m}.h"],
        "",
        [
            '#include "{m}.h"',
            "int {f}(void);",
            "int {f}(void) {{ return {g}(); }}",
            "static int {f}(void) {{ return 0; }}",
        ],
    ),
]

MANIFESTS = {
    "py/pyproject.toml": ['[tool.setuptools.packages.find]\nwhere = ["src"]', "[project]", "[broken"],
    "web/tsconfig.json": ['{"compilerOptions": {"paths": {"@lib/*": ["./%s*"]}}}' % to for to in ("lib/", "")],  # noqa: UP031
    "go/go.mod": ["module example.test/one", "module example.test/two"],
    "rust/Cargo.toml": ['[package]\nname = "one"', '[package]\nname = "one"\n[lib]\npath = "src/alpha.rs"'],
    ".gitignore": ["", "gamma*"],
    "repolake.toml": ["", 'exclude = ["beta*"]'],
}


class RandomRepository:
    def __init__(self, repo, chance):
        self.repo = repo
        self.chance = chance
        self.commits = []
        repo.write({path: texts[0] for path, texts in MANIFESTS.items()})
        for language in LANGUAGES * 5:
            self.write(language)
        self.commit()

    def change(self):
        """Make one change, and say which."""
        actions = (
            [self.write] * 3 + [self.edit] * 3 + [self.delete, self.rename, self.manifest, self.commit, self.checkout]
        )
        action = self.chance.choice(actions)
        return action.__name__, action()

    def write(self, language=None):
        places, start, parts = language or self.chance.choice(LANGUAGES)
        words = self._words()
        path = self.chance.choice(places).format(**words)
        lines = [start.format(**words), *(part.format(**self._words()) for part in self.chance.choices(parts, k=5))]
        self.repo.write({path: "\n".join(lines) + "\n"})
        return path

    def edit(self):
        file = self._source()
        kind = self.chance.choice([MODULES, FUNCTIONS, TYPES, ("\n", "\n\n")])
        file.write_text(file.read_text().replace(*self.chance.sample(kind, 2), 1))
        return file

    def delete(self):
        file = self._source()
        if file.parent.name in MODULES and self.chance.random() < 0.3:
            shutil.rmtree(file.parent)
        else:
            file.unlink()
        return file

    def rename(self):
        file = self._source()
        return file, file.replace(file.with_stem(self.chance.choice(MODULES)))

    def manifest(self):
        path = self.chance.choice(list(MANIFESTS))
        exists = (self.repo.root / path).exists()
        self.repo.write({path: self.chance.choice(MANIFESTS[path] + [None] * exists)})
        return path

    def commit(self):
        self.repo.commit()
        self.commits.append(self.repo.git("rev-parse", "HEAD").strip())

    def checkout(self):
        self.commit()
        self.repo.git("checkout", "-qf", self.chance.choice(self.commits))

    def _source(self):
        found = sorted(self.repo.root.glob("[a-z]*/**/*.*"))
        return self.chance.choice([file for file in found if str(file.relative_to(self.repo.root)) not in MANIFESTS])

    def _words(self):
        kinds = {"mn": MODULES, "fg": FUNCTIONS, "TU": TYPES}
        return {letter: self.chance.choice(words) for letters, words in kinds.items() for letter in letters}
