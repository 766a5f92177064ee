"""Writes the lessons without their answers: `python notebooks/student_edition.py FOLDER`.

A cell with the tag `answer` is left out. If its metadata has a `question`, that is asked in its place.
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

LESSONS = Path(__file__).parent
# Students get the notebooks alone, so a link to another file of the project would lead nowhere.
LOCAL_LINK = re.compile(r"\[([^\]]*)\]\(\.\./[^)]*\)")

Cell = dict[str, Any]


def text_cell(name: str, text: str) -> Cell:
    return {"cell_type": "markdown", "id": name, "metadata": {}, "source": text}


def code_cell(name: str, code: str) -> Cell:
    return {"cell_type": "code", "execution_count": None, "id": name, "metadata": {}, "outputs": [], "source": code}


def for_students(cell: Cell) -> list[Cell]:
    """What takes the place of one of the teacher's cells."""
    name, metadata, source = cell["id"], cell["metadata"], "".join(cell["source"])
    if "answer" in metadata.get("tags", []):
        return [text_cell(name, f"**Question.** {metadata['question']}")] if "question" in metadata else []
    if cell["cell_type"] == "code":
        return [code_cell(name, source)]
    exercises = re.findall(r"^(\d+)\. ", source.partition("## Exercises")[2], re.MULTILINE)
    blanks = [code_cell(f"exercise-{number}", f"# Exercise {number}") for number in exercises]
    return [text_cell(name, LOCAL_LINK.sub(r"\1", source)), *blanks]


def student_edition(lesson: Path) -> str:
    notebook = json.loads(lesson.read_text(encoding="utf-8"))
    notebook["cells"] = [kept for cell in notebook["cells"] for kept in for_students(cell)]
    # Jupyter saves the state of widgets here, which is output too.
    notebook["metadata"].pop("widgets", None)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes the lessons without their answers.")
    parser.add_argument("folder", type=Path, help="where to write them; no file that is there is replaced")
    folder = parser.parse_args().folder
    lessons = sorted(LESSONS.glob("*.ipynb"))
    for lesson in lessons:
        if (folder / lesson.name).exists():
            parser.error(f"{folder / lesson.name} is there already; remove it, or name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for lesson in lessons:
            (folder / lesson.name).write_text(student_edition(lesson), encoding="utf-8")
    except OSError as error:
        parser.error(f"cannot write in {folder}: {error.strerror}; name a folder that you can write in")
    print(f"Wrote {len(lessons)} lessons in {folder}")


if __name__ == "__main__":
    main()
