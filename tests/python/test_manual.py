"""What the manual and the example configs name exists, and their commands are ones that the program takes."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
REFERENCE = CHECKOUT / "docs/options.md"
PAGES = [README, *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(*languages: str) -> list[str]:
    found = [block for page in PAGES if page != REFERENCE for block in BLOCK.findall(page.read_text())]
    return [text for language, text in found if language in languages]


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def expect_accepted(arguments: list[str], folder: Path) -> None:
    """An empty output is the first fault that is reported after all flags, keys and values have been read."""
    command = [os.environ["RPCA_PROGRAM"], *arguments, "-o", ""]
    outcome = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert "'output' is empty" in outcome.stderr, arguments


def test_the_manuals_commands(tmp_path: Path) -> None:
    (tmp_path / "job.yaml").write_text("job: simulate\n")
    (tmp_path / "configs").symlink_to(CHECKOUT / "configs")
    commands = re.findall(r"^(?:rpca-gpu|scripts/run) (.*)", "".join(blocks("sh", "")), re.MULTILINE)
    assert len(commands) > 30
    for command in commands:
        arguments = shlex.split(command, comments=True)
        if arguments[0] == "merge":
            # Its folder stands for the output, and for the config that the shards left there.
            arguments[1] = "--config=job.yaml"
        expect_accepted(arguments, tmp_path)


def test_the_manuals_and_the_example_configs(tmp_path: Path) -> None:
    configs = [*blocks("yaml"), *(path.read_text() for path in (CHECKOUT / "configs").glob("*.yaml"))]
    assert len(configs) > 6
    for config in configs:
        (tmp_path / "job.yaml").write_text(config)
        expect_accepted(["--config", "job.yaml"], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_files_and_keys_exist(page: Path) -> None:
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]

    text = page.read_text()
    for name in re.findall(r"[`\s]((?:bench|cmake|configs|host|kernels|scripts|tests)/[\w./-]*\w)", text):
        assert (CHECKOUT / name).exists()

    keys = re.findall(r"^\| `([\w.]+)`", REFERENCE.read_text(), re.MULTILINE)
    groups = "|".join({key.split(".")[0] for key in keys if "." in key})
    for key in re.findall(rf"`((?:{groups})\.(?!(?:csv|md|hpp|cpp)\b)[\w.]+)", text):
        assert key in keys


def test_the_readme_lists_every_page() -> None:
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README.read_text()] == []
