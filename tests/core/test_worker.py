import os
import queue
import signal
import subprocess
import sys
import time

import psutil
import pytest

import certeq as cq
from certeq.core import worker
from certeq.core.errors import TimeLimitError


def test_work_that_hangs_is_stopped_and_the_next_call_works():
    with pytest.raises(TimeLimitError):
        worker.call(time.sleep, 600, seconds=0.2)
    assert worker.call(divmod, 7, 2) == (3, 1)


def test_errors_and_items_come_back():
    assert list(worker.stream(range, 3)) == [0, 1, 2]
    with pytest.raises(cq.InputError, match="column 3"):
        worker.call(cq.lottery, "1+*")


def test_a_dead_worker_is_reported():
    with pytest.raises(cq.UndecidedError, match="died"):
        worker.call(os._exit, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_memory_is_capped():
    with pytest.raises(cq.LimitError):
        worker.call(bytearray, 20 << 30)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_unguarded_script_works_and_ctrl_c_leaves_no_worker(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, signal, time\n"
        "from certeq.core import worker\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "class Local:\n"
        "    def __call__(self): yield os.getpid(); time.sleep(600)\n"
        "for pid in worker.stream(Local(), seconds=600): print(pid, flush=True)\n"
    )
    with subprocess.Popen(
        [sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.send_signal(signal.SIGINT)
    assert not psutil.wait_procs([child], timeout=60)[1]


def test_ctrl_c_stops_the_workers_of_other_threads():
    def sleep():
        yield os.getpid()
        time.sleep(600)

    def drive(workers, pids):
        for pid in workers.stream(sleep, seconds=600):
            pids.put(pid)

    pids = queue.SimpleQueue()
    with pytest.raises(KeyboardInterrupt), worker.WorkerPool(1) as workers:
        task = workers.submit(drive, workers, pids)
        pid = pids.get(timeout=60)
        raise KeyboardInterrupt
    assert isinstance(task.exception(timeout=60), cq.UndecidedError) and not psutil.pid_exists(pid)
