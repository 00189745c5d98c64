import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import psutil
import pytest
from numpy.testing import assert_array_equal

from adaflow import ParameterError, sweep
from adaflow.sweeps import runners
from tests.boards import noisy_identification

SQUARED = "criterion.squared_error"


def ensemble(trials=400, **options):
    grid = {"lms.step_size": [0.01, 0.05]}
    return sweep(noisy_identification(), grid, trials=trials, samples=5000, seed=0, record=[SQUARED], **options)


def assert_same(runs, expected):
    assert_array_equal(runs.mean(SQUARED), expected.mean(SQUARED))
    assert_array_equal(runs.std(SQUARED), expected.std(SQUARED))
    assert_array_equal(runs.final["synapse.weights"], expected.final["synapse.weights"])


def test_threads_of_the_user():
    with ThreadPoolExecutor(3) as pool:
        assert_same(ensemble(executor=pool), ensemble(workers=1))


@pytest.mark.slow
def test_processes_give_the_same_bits_and_get_the_data_once():
    expected, sent = ensemble(), []

    class Counting(ProcessPoolExecutor):
        def submit(self, function, token, study, task):
            sent.append(study is not None)
            return super().submit(function, token, study, task)

    with Counting(2, multiprocessing.get_context("spawn")) as pool:
        assert_same(ensemble(executor=pool), expected)
    assert len(sent) > 10 and sum(sent) <= 3  # a third, if one worker took both first jobs


def test_something_else_is_refused():
    with pytest.raises(ParameterError, match="executor"):
        ensemble(executor="threads")


@pytest.mark.slow
def test_a_dask_cluster_equals_the_local_result_even_when_a_worker_is_lost(monkeypatch):
    distributed = pytest.importorskip("distributed")
    expected = ensemble()
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as client:
        assert_same(ensemble(executor=client), expected)
        victims, submit, submitted = list(client.run(os.getpid).values()), runners.ClusterRunner.submit, []

        def submit_and_kill(self, task, again):
            submitted.append(task)
            if len(submitted) in (8, 14):  # in the end, both workers that held the data are gone
                psutil.Process(victims.pop()).kill()
            return submit(self, task, again)

        monkeypatch.setattr(runners.ClusterRunner, "submit", submit_and_kill)
        assert_same(ensemble(executor=client), expected)
        assert not victims


def test_ctrl_c_stops_a_sweep_and_its_threads():
    ensemble(trials=16)
    before = set(threading.enumerate())
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        ensemble(trials=10**6)  # minutes of work
    deadline = time.monotonic() + 20
    while any(thread.name.startswith("adaflow") for thread in set(threading.enumerate()) - before):
        assert time.monotonic() < deadline
        time.sleep(0.01)
