from struclick_shared.pipeline.skip_counter import SkipCounter


def test_reports_have_counts_and_the_smallest_locations():
    counter = SkipCounter("trails.csv", "line")
    counter.add("invalid URL", [30, 9], is_malformed=True)
    counter.add("bot", [1, 2, 3, 4, 5])
    counter.add("invalid URL", [100, 7], is_malformed=True)
    counter.add("unused reason", [])
    assert [(report.reason, report.count, report.examples) for report in counter.build_reports()] == [
        ("bot", 5, ("line 1", "line 2", "line 3")),
        ("invalid URL", 4, ("line 7", "line 9", "line 30")),
    ]
    assert counter.describe_main_defect() == "invalid URL (line 7)"
