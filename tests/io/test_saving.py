import pytest

from causalviz import CausalvizError
from causalviz.io.saving import write_file


def test_a_failure_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    path = tmp_path / "figure.svg"
    path.write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(type(path), "replace", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            write_file(path, "half")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    write_file(path, "new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "new")


@pytest.mark.parametrize(("name", "message"), [("no/a.svg", "no folder"), (".", "ordinary file")])
def test_a_path_that_cannot_be_a_file_is_refused(tmp_path, name, message):
    with pytest.raises(CausalvizError, match=message):
        write_file(tmp_path / name, "")
