import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import struclick
from benchmarks.local_cluster import wait_until
from benchmarks.product import make_input_arguments, make_input_options
from struclick.runners import fork_server
from tests.support.commands import read_export
from tests.support.published import MUSIC

OPTIONS = make_input_options(MUSIC)
ARGUMENTS = make_input_arguments(MUSIC)
PYTHON = [sys.executable, "-W", "always::DeprecationWarning"]

# A script with a second thread and no `__main__` guard.
THREADED_SCRIPT = f"""
import os, signal, threading, struclick
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=threading.Event().wait, daemon=True).start()
os.register_at_fork(before=lambda: print("forked"))
print("started")
print(struclick.run(store="store", **{OPTIONS!r}).ok)
"""


def run_python(*arguments, **options):
    return subprocess.run([*PYTHON, *arguments], capture_output=True, text=True, **options)


def get_process_id(callback):
    return os.getpid()


def get_context(callback):
    callback("called")
    return Path.cwd(), os.environ.get("STRUCLICK_TEST_VALUE")


def call_in_server(function, callback=print):
    return fork_server.call_in_fork_server(function, callback=callback)


@pytest.mark.parametrize("source", ["script.py", "-"], ids=["file", "stdin"])
def test_a_threaded_script_with_no_main_guard_runs_once_and_never_forks(tmp_path, source):
    (tmp_path / "script.py").write_text(THREADED_SCRIPT)
    result = run_python(source, input=THREADED_SCRIPT, cwd=tmp_path, env=os.environ | {"PYTHONWARNINGS": "default"})
    assert (result.stdout, result.stderr) == ("started\nTrue\n", "")


def test_the_command_forks_directly_and_a_dead_worker_fails_only_its_task(tmp_path):
    script = """
import os, signal
from struclick.cli import main
from struclick.runners import dispatch
execute_task = dispatch.execute_task
def crash_on_one_task(store, task):
    if (task.stage, task.topic) == ("merger", "band:songs"):
        os.kill(os.getpid(), signal.SIGKILL)
    return execute_task(store, task)
dispatch.execute_task = crash_on_one_task
main()
"""
    result = run_python("-c", script, "run", *ARGUMENTS, "--workers=1", "--store=store", cwd=tmp_path)
    assert result.returncode != 0
    assert "exit code -9" in result.stderr + result.stdout and "Warning" not in result.stderr
    assert struclick.ask("Velvet Harbor albums", store=tmp_path / "store").items


def test_the_server_is_reused_and_takes_the_directory_and_environment_of_each_call(tmp_path, monkeypatch):
    process_id, values = call_in_server(get_process_id), []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STRUCLICK_TEST_VALUE", "1")
    assert call_in_server(get_context, values.append) == (tmp_path, "1")
    monkeypatch.delenv("STRUCLICK_TEST_VALUE")
    assert call_in_server(get_context, values.append) == (tmp_path, None)
    assert values == ["called", "called"]
    assert call_in_server(get_process_id) == process_id != os.getpid()


def test_a_server_that_died_while_idle_is_replaced():
    process_id = call_in_server(get_process_id)
    os.kill(process_id, signal.SIGKILL)
    os.waitid(os.P_PID, process_id, os.WEXITED | os.WNOWAIT)
    assert call_in_server(get_process_id) != process_id


def test_two_threads_can_run_at_the_same_time(tmp_path):
    with ThreadPoolExecutor() as executor:
        reports = list(executor.map(lambda name: struclick.run(store=tmp_path / name, **OPTIONS), "ab"))
    assert [report.ok for report in reports] == [True, True]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
def test_a_signal_to_the_caller_alone_stops_every_process_of_its_run(tmp_path, signal_number):
    command = [*PYTHON, "-c", THREADED_SCRIPT]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as caller:
        wait_until(lambda: any(tmp_path.glob("store/runs/*/pages.json")))
        caller.send_signal(signal_number)
        # The pipe closes when the last process that inherited it has exited.
        errors = caller.communicate(timeout=60)[1].decode()
    assert errors.count("Traceback") == (signal_number == signal.SIGINT)
    assert not any(tmp_path.glob("store/runs/*/topics/*/report.json"))


# Each hook kills the whole process group at one point while a publication's temporary file exists.
KILL_HOOKS = {
    "while writing": """
connect = sqlite3.connect
def connect_and_trace(path, *arguments, **options):
    connection, inserts = connect(path, *arguments, **options), itertools.count()
    if ".part" in str(path):
        connection.set_trace_callback(lambda sql: sql.upper().startswith("INSERT") and next(inserts) == 10 and kill())
    return connection
sqlite3.connect = connect_and_trace
""",
    "before the rename": """
sys.addaudithook(lambda event, values: event == "os.rename" and str(values[1]).endswith(".sqlite") and kill())
""",
}


@pytest.mark.parametrize("moment", KILL_HOOKS)
def test_a_run_killed_during_publishing_leaves_the_previous_publication_whole(tmp_path, moment):
    struclick.run(store=tmp_path, listed_only=True, **OPTIONS)
    previous_export = read_export(tmp_path)
    script = f"""
import itertools, os, signal, sqlite3, sys
from struclick.cli import main
def kill():
    os.killpg(0, signal.SIGKILL)
{KILL_HOOKS[moment]}
main()
"""
    result = run_python("-c", script, "run", *ARGUMENTS, f"--store={tmp_path}", start_new_session=True)
    assert result.returncode == -signal.SIGKILL
    assert any(tmp_path.rglob(".*.part"))
    assert read_export(tmp_path) == previous_export

    assert struclick.run(store=tmp_path, **OPTIONS).ok
    assert len(read_export(tmp_path)) > len(previous_export)
