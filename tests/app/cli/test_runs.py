"""The change report, the quality gate and the status, on real runs of the music example."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import struclick
from tests.support.commands import read_export, run_struclick
from tests.support.published import MUSIC

INPUTS = {"trails": MUSIC / "trails.csv", "pages": MUSIC / "pages.warc.gz", "entities": MUSIC / "entities"}


def test_runs_report_changes_and_hold_back_a_topic_below_the_threshold(tmp_path, invoke):
    Path("struclick.toml").write_text("".join(f"{key} = '{path}'\n" for key, path in INPUTS.items()))
    assert invoke("status") == "no runs\n"
    first = json.loads(run_struclick("run", "--json", "--listed-only").stdout)
    assert [topic["changes"] for topic in first["topics"]] == [None, None]
    assert "gained 12 entities: " in run_struclick("run", "--truth", MUSIC / "truth", "--min-f1", 1).stdout

    exported = read_export("struclick-store")
    Path("band.csv").write_text("name,song\nVelvet Harbor,Sunday Canyon|Other\n")
    result = run_struclick("refresh", "--truth", "band.csv", "--min-f1", 0.9, "--force", "--json", fails=True)
    albums, songs = json.loads(result.stdout)["topics"]
    assert (albums["outcome"], albums["evaluation"], albums["changes"]["items_lost"]["count"]) == ("published", None, 0)
    assert (songs["outcome"], songs["evaluation"]["recall"]) == ("held", 0.5)
    assert "below --min-f1 0.9" in songs["reason"]
    assert read_export("struclick-store") == exported

    status = struclick.status()
    assert [(topic.topic, topic.run == songs["run"]) for topic in status.topics] == [
        ("band:albums", True),
        ("band:songs", False),
    ]
    assert [(run.state, run.topics[1].reason) for run in status.runs] == [("incomplete", songs["reason"])]
    assert "band:songs: 36 entities" in invoke("status")
    script = "import struclick, sys; struclick.status(); print('redis' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_truth_for_no_topic_of_the_run_publishes_nothing(tmp_path):
    Path("truth.csv").write_text("name,songs\nVelvet Harbor,Sunday Canyon\n")
    report = struclick.run(**INPUTS, truth="truth.csv", min_f1=0.5)
    assert {topic.outcome for topic in report.topics} == {"held"}
    assert "name each truth file for its category" in report.topics[0].reason


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        pytest.param({"min_f1": 0.5}, "needs known answers", id="threshold-without-truth"),
        pytest.param({"min_f1": 90, "truth": "band.csv"}, "between 0 and 1", id="percentage"),
        pytest.param({"truth": "missing.csv"}, "missing.csv", id="missing-file"),
    ],
)
def test_invalid_truth_is_refused_before_the_run_starts(options, expected):
    with pytest.raises(struclick.InputError, match=expected):
        struclick.run(**INPUTS, **options)
    assert not Path("struclick-store").exists()
