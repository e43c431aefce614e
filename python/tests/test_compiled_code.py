"""When operators are compiled, how their code is kept, and what happens without a compiler."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import bkma
import numpy as np
import pytest
from bkma._jit import cache, host_compiler, nvrtc, program, running
from support import exact

SCRIPT = "import bkma, numpy as np; print(bkma.map(lambda u: u[1], np.arange(3.0)))"


def in_a_new_process(**variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True
    )


def test_a_fresh_lambda_or_a_new_number_compiles_and_plans_nothing(place, monkeypatch):
    def call(gain, divisor, init):
        def step(total, x):
            return (2 * x + 0.5 * total * gain / divisor,) * 2

        result = bkma.sweep(step, init, place.put(np.array([1.0, 0])))
        first = 2 + 0.5 * init * gain / divisor
        np.testing.assert_allclose(exact(result), [first, 0.5 * first * gain / divisor])

    call(0.3, 3, 1.0)
    monkeypatch.setattr(running, "_plan_and_run", None)
    # Some of these are the very objects that the step has as its literals.
    for numbers in (0.5, 2, 0.0), (0.0, 1, 0.5), (1.0, 4, -2.0):
        call(*numbers)


def test_an_integer_in_place_of_a_float_compiles_nothing(monkeypatch):
    bkma.map(lambda u, a: u[1] + a, np.ones(3), 0.5)
    monkeypatch.setattr(cache, "fetch", None)
    assert bkma.map(lambda u, a: u[1] + a, np.ones(7), 2).tolist() == [3] * 7


def test_threads_keep_their_own_numbers():
    def work(k):
        x = np.zeros(20_000)
        return all(
            (bkma.map(lambda u, a: u[1] + a, x, k + 0.5) == k + 0.5).all() for _ in range(200)
        )

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(8)))


def test_a_later_process_uses_the_cache_and_rebuilds_what_is_damaged(tmp_path):
    counted = tmp_path / "compiler"
    counted.write_text(
        f'#!/bin/sh\necho >>{tmp_path}/runs\nexec {host_compiler.command()[0]} "$@"\n'
    )
    counted.chmod(0o755)

    def runs_after_one_more_process():
        done = in_a_new_process(BKMA_CACHE=tmp_path / "cache", CXX=counted)
        assert (done.stdout, done.stderr) == ("[1. 2. 2.]\n", "")
        return len((tmp_path / "runs").read_text())

    assert [runs_after_one_more_process() for _ in range(2)] == [1, 1]
    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:5000])
    assert [runs_after_one_more_process() for _ in range(2)] == [2, 2]
    counted.write_text(counted.read_text() + "# another version\n")
    assert runs_after_one_more_process() == 3


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BKMA_CACHE", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda data: data[:-1],
        lambda data: data + b"\n",
        lambda data: data.swapcase(),
    ],
)
def test_any_damage_is_noticed(folder, damage):
    key = cache.key_of(["a"])
    cache.fetch(key, lambda: b"code")
    assert cache.fetch(key, None) == b"code"
    (folder / key).write_bytes(damage((folder / key).read_bytes()))
    assert cache.fetch(key, lambda: b"again") == b"again"
    assert cache.fetch(key, None) == b"again"


def test_an_entry_under_another_name_is_not_used(folder):
    one, other = cache.key_of(["a", "b"]), cache.key_of(["ab"])
    cache.fetch(one, lambda: b"one")
    (folder / one).rename(folder / other)
    assert cache.fetch(other, lambda: b"other") == b"other"


def test_the_entries_used_longest_ago_make_room_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setenv("BKMA_CACHE_BYTES", "3500")
    (folder / "notes.txt").write_bytes(bytes(9000))
    keys = [cache.key_of([str(k)]) for k in range(4)]
    for age, key in enumerate(keys[:3]):
        cache.fetch(key, lambda: bytes(1000))
        os.utime(folder / key, (age, age))
    cache.fetch(keys[0], None)
    cache.fetch(keys[3], lambda: bytes(1000))
    assert {each.name for each in folder.iterdir()} == {keys[0], keys[2], keys[3], "notes.txt"}


def test_writers_at_the_same_time_leave_one_whole_entry(folder):
    together = threading.Barrier(8)

    def build():
        together.wait()
        return bytes(10**6)

    key = cache.key_of(["a"])
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(lambda _: cache.fetch(key, build), range(8))) == {bytes(10**6)}
    assert [each.name for each in folder.iterdir()] == [key]
    assert cache.fetch(key, None) == bytes(10**6)


@pytest.mark.parametrize("setting", ["off", "file/below"])
def test_code_is_built_without_a_cache(folder, monkeypatch, setting):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("BKMA_CACHE", setting)
    (folder / "file").touch()
    assert cache.fetch(cache.key_of(["a"]), lambda: b"code") == b"code"
    assert [each.name for each in folder.iterdir()] == ["file"]


def test_a_bad_limit_is_named(monkeypatch):
    monkeypatch.setenv("BKMA_CACHE_BYTES", "1G")
    with pytest.raises(ValueError, match="BKMA_CACHE_BYTES"):
        cache.fetch(cache.key_of(["a"]), bytes)


@pytest.mark.parametrize("variables", [{"PATH": "", "CXX": ""}, {"CXX": "no-such-compiler"}])
def test_without_a_compiler_the_error_says_what_to_install(variables):
    assert "install g++" in in_a_new_process(**variables).stderr


def test_without_nvrtc_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(bkma._native, "cuda_version", "99.0")
    with pytest.raises(RuntimeError, match=r'pip install "bkma\[cuda99\]"'):
        nvrtc.library_path()


def test_nvrtc_compiles_a_chain_without_a_card(monkeypatch):
    try:
        nvrtc.library_path()
    except RuntimeError:
        pytest.skip("no NVRTC")
    made = []
    monkeypatch.setattr(
        running, "program_for", lambda *given: made.append(program.Program(*given)) or 1 / 0
    )

    def steps(y):
        y = bkma.map(lambda u, k: (np.exp(1j * u[k]), np.minimum(u[0], u[1]) // 2), y, [1], reach=2)
        return bkma.sweep(lambda s, v: (0.5 * s + abs(v[0]) * v[1],) * 2, 0.0, y)

    with pytest.raises(ZeroDivisionError):
        bkma.chain(steps, np.ones(3, np.float32))
    assert len(made[0].compiled(80)) == 2
    works = "step0::checked::work, step1::checked::work"
    kernel = f"gpu::tiled_kernel<element_types<{', '.join(made[0].types)}>, {works}>"
    source = made[0].source(on_card=True) + "#include <bkma/ops/steps/operators.hpp>\n"
    code, symbol = nvrtc.kernel(source, kernel, 80)
    assert code.startswith(b"\x7fELF")
    assert f".text.{symbol}".encode() in code


def test_explain_shows_the_plan_and_the_source_and_runs_nothing():
    x = np.ones((3, 5))
    bkma.cumsum(x, out=x.copy())
    for explained in (
        bkma.explain(bkma.map, lambda u: u[1], x, out=x),
        bkma.explain(bkma.cumsum, x, out=x),
    ):
        assert "Schedule:" in explained.plan
        assert str(explained).startswith(explained.plan.rstrip())
    assert "old[i + 1]" in str(bkma.explain(bkma.map, lambda u: u[1], x))
    assert (x == 1).all()


def test_the_number_of_threads_can_be_set():
    x, usual = np.ones((64, 50_000)), bkma.get_num_threads()
    try:
        bkma.set_num_threads(3)
        assert bkma.get_num_threads() == 3
        assert "on 3 threads" in bkma.explain(bkma.cumsum, x).plan
        with pytest.raises(ValueError, match="threads is 0"):
            bkma.set_num_threads(0)
    finally:
        bkma.set_num_threads(None)
    assert bkma.get_num_threads() == usual


def test_the_configuration_names_the_version_and_the_compiler(capsys):
    bkma.show_config()
    shown = capsys.readouterr().out
    assert f" {bkma.__version__}\n" in shown
    assert host_compiler.command()[0] in shown
