import pytest

from trueup.config.loader import load
from trueup.diagnostics import Error
from trueup.environment import Environment


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes main.tf and any other files into the working directory."""
    monkeypatch.chdir(tmp_path)

    def write(main="", files=None):
        for name, text in {"main.tf": main, **(files or {})}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.fixture
def loaded(write):
    def loaded(main="", files=None):
        write(main, files)
        return load(environment=Environment.read()).root

    return loaded


@pytest.fixture
def errors(loaded):
    def errors(main="", files=None):
        with pytest.raises(Error) as raised:
            loaded(main, files)
        return [d for d in raised.value.diagnostics if d.is_error]

    return errors
