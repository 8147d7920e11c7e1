"""A real two-node Ray cluster on the loopback address."""

import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def cluster(monkeypatch):
    """Yields its address, a way to kill the second node, and that node's working folder."""
    root, project = Path(tempfile.mkdtemp(prefix="ray")), Path.cwd()  # socket paths must be short
    # Without this file a head asks the cloud's metadata service where it is, even with statistics off.
    (root / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("RAY_TMPDIR", str(root))
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps every address on loopback
    from ray.cluster_utils import Cluster

    nodes = Cluster()
    try:
        for name in ("head", "second"):
            (root / name).mkdir()
            monkeypatch.chdir(root / name)
            node = nodes.add_node(num_cpus=1, num_gpus=0, node_ip_address="127.0.0.1", include_dashboard=False)
        monkeypatch.chdir(project)
        assert nodes.address.startswith("127.0.0.1:")
        yield nodes.address, lambda: nodes.remove_node(node, allow_graceful=False), root / "second"
    finally:
        nodes.shutdown()
        shutil.rmtree(root, ignore_errors=True)


def test_a_cluster_gives_the_local_table_even_when_a_node_dies(cli, project, cluster):
    address, kill_second_node, its_folder = cluster
    Path("studies").mkdir()
    Path("studies/mine.yaml").write_text("{methods: [alphapareto, maple], seeds: [0, 1], set: {discover.steps: 8000}}")
    command = [sys.executable, "-m", "alphaloom", "study", "mine", "--set", f"cluster={address}"]

    def take_tables():
        tables = {
            path.name: path.read_text()
            for path in Path("metrics/studies/mine").iterdir()
            if path.stem not in ("timings", "costs", "report", ".alphaloom-results")
        }
        for folder in (".cache", "metrics/studies"):
            shutil.rmtree(folder)
        return tables

    cli("study", "mine")
    local = take_tables()
    subprocess.run(command, check=True, timeout=400)
    assert take_tables() == local

    checkpoints = its_folder / ".cache/checkpoints"
    assert checkpoints.exists()  # the second node worked, in a folder of its own
    for node in its_folder.parent.glob("*/.cache"):
        shutil.rmtree(node)
    with subprocess.Popen(command) as study:
        wait_for(lambda: checkpoints.exists() or study.poll() is not None)
        assert study.poll() is None
        kill_second_node()
        assert study.wait(400) == 0
    assert take_tables() == local
