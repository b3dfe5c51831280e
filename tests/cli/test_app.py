import inspect
import re
from functools import reduce

import pytest
import typer
from typer.testing import CliRunner

import wetread
from wetread.cli import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False, terminal_width=78)


@pytest.mark.parametrize("group", ["", "train", "evaluate", "export"])
def test_each_summary_fits_its_line(run, group):
    assert "..." not in run(f"{group} --help").output.split("Commands:")[1]


@pytest.mark.parametrize("command", ["diagnose", "evaluate differential", "evaluate labels"])
def test_a_file_is_refused_as_the_output_folder_before_any_work(run, tmp_path, command):
    (tmp_path / "taken.csv").touch()
    done = run(f"{command} never_read -o taken.csv")
    assert (done.exit_code, "'taken.csv' is a file" in done.output) == (2, True)


def test_a_dash_prints_the_thresholds(run, tmp_path):
    assert run("thresholds -o -").output == run("thresholds").output
    assert not list(tmp_path.iterdir())


def test_scans_given_to_label_point_to_diagnose(run, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "t1.nii").write_bytes(bytes(range(256)))
    assert "wetread diagnose" in run("label study -o labels.csv").output


def test_each_option_has_the_name_of_a_parameter_of_its_function(command_names):
    """Commands pass their options on by name, which the type checker cannot follow."""
    program = typer.main.get_command(app)
    only_for_the_terminal = {"as_json", "features", "show_rules"}
    for name in command_names - {"differential"}:  # it gathers its options into one case
        command = reduce(lambda group, word: group.commands[word], name.split(), program)
        function = getattr(wetread, re.sub("[ -]", "_", name))
        options = {option.name for option in command.params} - only_for_the_terminal
        inspect.signature(function).bind(**dict.fromkeys(options))
