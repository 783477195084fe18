"""Workers that share only Redis and a bucket."""

from struclick_shared.pipeline.task import STAGES
from struclick_shared.storage.s3_backend import get_s3_client
from tests.app.runners.cluster.driver import INPUTS
from tests.support.commands import read_export, run_struclick
from tests.support.published import MUSIC


def test_the_store_and_the_inputs_may_be_in_a_bucket(start_cluster, expected_export, bucket, tmp_path):
    get_s3_client().put(str(MUSIC), f"{bucket}/inputs", recursive=True)
    inputs = [f"--{option}={bucket}/inputs/{path.name}" for option, path in INPUTS.items()]
    driver = start_cluster({"STRUCLICK_STORE": f"{bucket}/store", "STRUCLICK_LEASE_SECONDS": "60"}, stages=[])
    for host, stages in enumerate([STAGES[:2], STAGES[1:3], STAGES[3:]]):
        driver.cluster.add_workers(*stages, XDG_CACHE_HOME=str(tmp_path / f"host-{host}"))

    driver.run_command("enqueue", *inputs, "--wait")
    assert driver.read_export() == expected_export
    assert "Velvet Harbor" in driver.run_command("ask", "velvet harbor songs").stdout

    run_struclick("run", *inputs, "--store", f"{bucket}/embedded")
    assert read_export(f"{bucket}/embedded") == expected_export
