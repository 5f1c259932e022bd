import signal
import subprocess
import sys

ORPHANING = """
import os, signal, time
from memorability.core.workers import in_processes

job = os.getpid()

def task(_):
    if os.getppid() == job:
        os.kill(job, signal.SIGKILL)
    time.sleep(300)

in_processes(task, range(2), "tasks", at_most=2)
"""


def test_workers_let_go_of_the_log_when_their_job_is_killed():
    # The output ends only when every process that holds it has gone.
    done = subprocess.run([sys.executable, "-c", ORPHANING], capture_output=True, timeout=120)
    assert done.returncode == -signal.SIGKILL
