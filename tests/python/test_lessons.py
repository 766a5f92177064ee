"""The lessons' form, and their student edition. `.ci/run` executes them."""

import ast
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
SCRIPT = NOTEBOOKS / "student_edition.py"
LESSONS = sorted(path.name for path in NOTEBOOKS.glob("*.ipynb"))
MAX_LINES = 16
# By lesson: words that give away its guess, and an exercise.
ANSWERS = {
    "1": ["39%", "shortest_first"],
    "2": ["use up the memory", "fullest_card"],
    "3": ["nearly four times", "56%"],
    "4": ["With four of them", "0.035%"],
    "5": ["stops at 32", "0.53"],
    "6": ["nobody is\nwaiting for", "a third"],
    "7": ["44 cards", "64 cards"],
    "8": ["about 90", "about 60"],
}


def cells(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def write(folder):
    return subprocess.run([sys.executable, SCRIPT, folder], capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def edition(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edition")
    assert write(folder).returncode == 0
    return folder


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_cell_is_short_and_has_no_comprehension(lesson):
    for cell in cells(NOTEBOOKS / lesson):
        if cell.cell_type == "code":
            assert len(cell.source.splitlines()) <= MAX_LINES, cell.id
            assert not any(isinstance(node, ast.comprehension) for node in ast.walk(ast.parse(cell.source))), cell.id


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_student_edition_has_the_exercises_and_no_answers(lesson, edition):
    teachers, students = (cells(folder / lesson) for folder in (NOTEBOOKS, edition))
    whole, kept = ("\n".join(cell.source for cell in own) for own in (teachers, students))
    for words in [*ANSWERS[lesson[0]], "## Worked answers", "**1.**"]:
        assert words in whole and words not in kept, words
    assert "**Question.**" in kept and "](../" not in kept
    # Nothing follows the exercises but an empty cell for each.
    last = [cell.source for cell in students if cell.cell_type == "markdown"][-1]
    blanks = [cell.source for cell in students[[cell.source for cell in students].index(last) + 1 :]]
    assert "## Exercises" in last and len(blanks) >= 3
    assert blanks == [f"# Exercise {number}" for number in re.findall(r"^\*\*(\d)\.\*\*", whole, re.MULTILINE)]


def test_the_student_edition_uses_no_name_that_only_an_answer_defines(edition):
    command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--isolated", "--select", "F821", edition]
    checked = subprocess.run(command, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout


def test_the_outputs_of_a_lesson_that_was_run_are_left_out():
    notebook = nbformat.read(NOTEBOOKS / LESSONS[0], as_version=4)
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text="the printed answer")]
    Path("run.ipynb").write_text(json.dumps(notebook))
    assert "the printed answer" not in runpy.run_path(str(SCRIPT))["student_edition"](Path("run.ipynb"))


def test_no_notebook_is_replaced():
    Path(LESSONS[-1]).write_text("a student's work")
    refused = write(".")
    assert refused.returncode != 0 and "there already" in refused.stderr
    assert [path.read_text() for path in Path().iterdir()] == ["a student's work"]
