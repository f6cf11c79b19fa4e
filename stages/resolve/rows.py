"""Gathers a batch's symbols and references into Arrow tables. Sites meet their answers in one gather."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from repolake.catalog.schemas import CONFIDENCES, REF_KINDS, REFS, SYMBOLS, name_key
from repolake.stages.parse.facts import DECORATED, EXPORTED, HIDDEN, Body, Definition
from repolake.stages.resolve import ancestry
from repolake.stages.resolve.sites import LIKELY, NO_SITE, Answer
from repolake.stages.resolve.unit import Unit, parent_of, symbol_id
from repolake.stages.resolve.world import World


def table_of(schema: pa.Schema, rows: Sequence[tuple[object, ...]]) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


class SymbolRows:
    def __init__(self) -> None:
        self._rows: list[tuple[object, ...]] = []

    def add(self, world: World, unit: Unit, body: Body) -> list[int]:
        """Add a file's symbols in text order, and give their ids in the order of `body`."""
        ids, rows, kinds = [], [], unit.rules.shown_kinds
        for symbol, span in zip(body.symbols, _quads(body.spans).tolist(), strict=True):
            definition = unit.definitions[symbol.definition]
            parent = _parent(world, definition)
            ids.append(symbol_id(definition))
            names = (
                symbol.name,
                name_key(symbol.name),
                symbol.qualified_name,
                kinds.get(definition.kind, definition.kind),
            )
            text = symbol.start_byte, symbol.end_byte, symbol.signature, symbol.doc
            flags = bool(definition.flags & EXPORTED), bool(definition.flags & DECORATED), symbol.role
            rows.append(
                (symbol.name_byte, (unit.path, ids[-1], *names, *span, *text, parent and symbol_id(parent), *flags))
            )
        self._rows += [row for _, row in sorted(rows, key=itemgetter(0))]
        return ids

    def table(self) -> pa.Table:
        return table_of(SYMBOLS, self._rows)


def _parent(world: World, definition: Definition) -> Definition | None:
    """The nearest symbol around a definition; for a member of an extension, the type that it extends."""
    parent = parent_of(definition)
    while parent is not None and parent.flags & HIDDEN:
        owner = ancestry.extended(world, parent)
        parent = owner if owner not in (None, parent) and not owner.unit.is_prelude else parent_of(parent)
    return parent


class RefRows:
    def __init__(self) -> None:
        self._paths: list[str] = []
        self._sites = [np.empty((0, 5), np.int64)]  # line, column, question, source id, file
        self._receivers: list[str | None] = []
        self._names: list[str] = []
        self._kinds: list[int] = []
        # A question's answers lie together: the best, then its rivals.
        self._answers: list[Answer] = []
        self._answer_counts: list[int] = []

    def add(
        self, path: str, body: Body, answers: Sequence[tuple[Answer, Sequence[Definition]]], symbol_ids: Sequence[int]
    ) -> None:
        sites = np.empty((len(body.receivers), 5), np.int64)
        sites[:, :4] = _quads(body.sites)
        sites[:, 2] += len(self._names)
        sites[:, 3] = np.array([*symbol_ids, 0])[sites[:, 3]]
        sites[:, 4] = len(self._paths)
        self._sites.append(sites)
        self._paths.append(path)
        self._receivers += body.receivers
        self._names += [question[0] for question in body.questions]
        self._kinds += [question[1] for question in body.questions]
        for best, rivals in answers:
            self._answers.append(best)
            self._answer_counts.append(1 + len(rivals))
            if rivals:
                self._answers += [(rival, LIKELY) for rival in rivals]

    def table(self) -> pa.Table:
        sites, counts = np.concatenate(self._sites), np.array(self._answer_counts, np.int64)
        repeats = counts[sites[:, 2]]
        site = np.repeat(np.arange(len(sites)), repeats)
        rank = np.arange(len(site)) - (repeats.cumsum() - repeats)[site]
        answer = (counts.cumsum() - counts)[sites[site, 2]] + rank
        confidence = np.array([confidence for _, confidence in self._answers], np.int8)[answer]
        site, rank, answer, confidence = (each[confidence != NO_SITE] for each in (site, rank, answer, confidence))
        line, column, question, source, file = sites[site].T
        targets = [0 if target is None else target.id or symbol_id(target) for target, _ in self._answers]
        target = np.array(targets, np.int64)[answer]
        names = pa.array(self._names, pa.string()).dictionary_encode()
        name = names.indices.to_numpy()[question]
        columns = [
            pa.array(self._paths, pa.string()).take(file),
            line.astype(np.int32),
            column.astype(np.int32),
            names.dictionary.take(name),
            np.array([name_key(text) for text in names.dictionary.to_pylist()], np.uint32)[name],
            pa.DictionaryArray.from_arrays(np.array(self._kinds, np.int8)[question], REF_KINDS),
            pa.array(self._receivers, pa.string()).take(site),
            pa.array(source, mask=source == 0),
            pa.array(target, mask=target == 0),
            pa.DictionaryArray.from_arrays(confidence, CONFIDENCES),
            rank > 0,
        ]
        return pa.table(columns, schema=REFS)


def _quads(data: bytes) -> NDArray[np.int32]:
    return np.frombuffer(data, np.int32).reshape(-1, 4)
