import subprocess
import sys
from typing import get_args

from trueup.aws.route53.handlers.table import RESOURCES
from trueup.aws.route53.journal_entries import Entry, OutcomeEntry, ResultEntry, ZoneDeletionEntry


def test_each_journalled_write_has_one_handler_to_recover_it():
    recovered = [handler.entry_type for handler in RESOURCES.values()]
    assert len(recovered) == len(set(recovered))
    assert set(recovered) == set(get_args(Entry)) - {OutcomeEntry, ResultEntry, ZoneDeletionEntry}


def test_an_unconfigured_provider_loads_nothing_heavy():
    heavy = (
        "botocore",
        "urllib3",
        "re2",
        *(f"trueup.aws.route53.{part}" for part in ("api", "apply", "review")),
    )
    code = "import sys, trueup.aws.route53.provider; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert [name for name in loaded.split() if name.startswith(heavy)] == []
