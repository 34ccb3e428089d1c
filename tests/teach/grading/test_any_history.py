"""The table follows from the attempts, the source and what the markers typed, in whatever order."""

import random
from contextlib import suppress

import pytest

from lmcourse.cli import main
from lmcourse.errors import CourseError
from lmcourse.teach.grading import grade as grading
from lmcourse.teach.grading.apart.process import MachineError
from lmcourse.teach.grading.entering import give
from lmcourse.teach.grading.folder import Folder
from tests.teach.grading.classroom import RIGHT, WRONG, answered, arguments, download, rows_in
from tests.teach.grading.test_history import PARTLY, changed_source

pytestmark = pytest.mark.slow
EARNS = {RIGHT: (40, 40), PARTLY: (20, 40), WRONG: (0, 0)}  # Before and after the test is mended.
NAMES = {"101": "astudent", "102": "bstudent", "103": "cstudent"}
STRANGER = "xname_199_9000_hw1.ipynb"
STEPS = ["submit", "grade", "source", "kill", "stall", "assign", "look", "mark", "mark", "mark"]


class Term:
    """Does things to a folder at random, and keeps its own account of what must come of them."""

    def __init__(self, seed, folder, blank, grade, killed_at):
        self.rng, self.folder, self.out = random.Random(seed), folder, folder / "out"
        self.blank, self.run, self.killed_at = blank, grade, killed_at
        self.latest, self.uploads, self.owner = {"199": (WRONG, "Hence.")}, 0, "199"
        self.batches = [download(folder / "x.zip", {STRANGER: answered(blank, WRONG, "Hence.")})]
        self.typed, self.pages = {}, [{}, {}]
        self.source()
        self.submit(list(NAMES))
        self.look(0)
        self.look(1)

    def submit(self, ids=None):
        files = {}
        for id in ids or self.rng.sample(list(NAMES), self.rng.randint(1, 2)):
            self.latest[id] = self.rng.choice(list(EARNS)), self.rng.choice(["So.", "Thus."])
            notebook = answered(self.blank, *self.latest[id])
            notebook.metadata.saved = self.uploads = self.uploads + 1
            late = self.rng.choice(["", "LATE_"])
            files[f"{NAMES[id]}_{late}{id}_{5000 + self.uploads}_hw1.ipynb"] = notebook
        day = self.rng.randint(1, 28)
        self.batches.append(download(self.folder / f"{len(self.batches)}.zip", files, day))

    def source(self):
        self.mended, self.most = self.rng.random() < 0.5, self.rng.choice([12, 25])
        options = {"mended": self.mended, "most": self.most, "erratum": self.rng.random() < 0.5}
        changed_source(self.folder / "source", **options)

    def grade(self, *more, batch=None):
        return self.run(
            batch or self.rng.choice(self.batches), *more, source=self.folder / "source"
        )

    def grade_all(self):
        return [self.grade(batch=b) for b in self.rng.sample(self.batches, len(self.batches))][-1]

    def kill(self):
        with self.killed_at(self.rng.randrange(30)):
            self.grade(batch=self.batches[-1])

    def stall(self):
        run, is_twice, stalls = grading.run_notebook, self.rng.random() < 0.5, []

        def stalling(*args, is_last_try, **options):
            if is_twice or not is_last_try:
                stalls.append(is_last_try)
                raise MachineError("q1 waited too long")
            return run(*args, **options)

        self.submit()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(grading, "run_notebook", stalling)
            status = main(arguments(self.folder / "source", self.batches[-1], self.out))
        assert (status, bool(stalls)) == (int(is_twice), True)
        assert sum(not row.record for row in rows_in(self.out).values()) == sum(stalls)

    def assign(self):
        self.owner = self.rng.choice(["101", "104", "105"])
        (form := self.folder / "assign.csv").write_text(f"file,student\n{STRANGER},{self.owner}")
        self.grade("--assign", form, batch=self.batches[0])

    def places(self):
        """For each row, whose work counts there."""
        return {self.owner: "199"} | {id: id for id in NAMES}

    def key(self, id, question, field):
        sender = self.places().get(id)
        return sender and (sender, question, self.latest[sender][question == "q3"], field)

    def look(self, marker=None):
        self.grade_all()
        self.pages[self.rng.randrange(2) if marker is None else marker] = {
            (id, q, field): [key, row.record.answers[q], self.typed.get(key, "")]
            for id, row in rows_in(self.out).items()
            for q in ("q1", "q3")
            for field in ("points", "comment")
            if (key := self.key(id, q, field)) and id in ("101", self.owner)
        }

    def mark(self):
        """From one of two pages, which may have been open for long."""
        self.grade_all()
        for _ in range(4):
            (id, q, field), box = self.rng.choice(list(self.rng.choice(self.pages).items()))
            typed, (key, answer, seen), is_saved = str(self.rng.randint(1, 19)), box, False
            with suppress(CourseError):
                fields = {"answer": answer, "field": field, "seen": seen, "typed": typed}
                is_saved = give(Folder.reopen(self.out), id, q, **fields) == typed
            is_fresh = key == self.key(id, q, field) and self.typed.get(key, "") in (seen, typed)
            fits = (q, field) != ("q3", "points") or int(typed) <= self.most
            assert is_saved == (is_fresh and fits)
            if is_saved:
                self.typed[key] = box[2] = typed


@pytest.mark.parametrize("seed", range(8))
def test_any_history_ends_as_its_facts_say(grade, blank, tmp_path, killed_at, seed):
    term = Term(seed, tmp_path, blank, grade, killed_at)
    for step in term.rng.sample(STEPS, len(STEPS)) + term.rng.choices(STEPS, k=4):
        getattr(term, step)()
    table, rows = term.grade_all(), rows_in(term.out)
    assert list(table) == sorted(term.places())
    for id, sender in term.places().items():
        hand = {q: term.typed.get(term.key(id, q, "points")) for q in ("q1", "q3")}
        automatic = str(EARNS[term.latest[sender][0]][term.mended])
        found = [table[id][column] for column in ("q1", "q2", "q3", "max")]
        assert found == [hand["q1"] or automatic, "35", hand["q3"] or "", str(75 + term.most)]
        page = (term.out / f"feedback/{id}.html").read_text("utf-8")
        for question in hand:
            comment = term.typed.get(term.key(id, question, "comment"), "")
            assert rows[id].marks[question].comment == comment
            assert not comment or f"<p>{comment}</p>" in page
            senders = {sender, "199"} if id == term.owner else {sender}
            was_marked = any(
                k[0] in senders and k[1::2] == (question, "points") for k in term.typed
            )
            lapsed = f"{question} changed after it was marked, so" in str(rows[id].holds)
            assert lapsed == (was_marked and not hand[question])
        assert bool(rows[id].too_high) == (int(hand["q3"] or 0) > term.most)
        assert ("another sender" in str(rows[id].holds)) == (id == term.owner == "101")
