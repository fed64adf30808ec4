"""Threads, Ctrl-C, forks and the end of the process."""

import pathlib
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import voxkiln as vox

# It tells of its start with a file, and goes on until there is another.
WAITS = "io.open('started', 'w'):close() repeat until io.open('finish')"

AFTER_START = """
    import os, signal, sys, threading, time

    def after_start(action):
        def wait():
            while not os.path.exists("started"):
                time.sleep(0.01)
            action()
        threading.Thread(target=wait, daemon=True).start()

    def ctrl_c():
        os.kill(os.getpid(), signal.SIGINT)
"""


def test_any_thread_may_call(noise):
    v = vox.asvolume(noise)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: np.asarray(v * k), range(100)))
    assert all(np.array_equal(result, noise * k) for k, result in enumerate(results))


def test_threads_that_end_leave_no_memory_behind(noise):
    def count_mappings(threads):
        for _ in range(threads):
            thread = threading.Thread(target=lambda: vox.asvolume(noise) * 2)
            thread.start()
            thread.join()
        return len(pathlib.Path("/proc/self/maps").read_text().splitlines())

    before = count_mappings(20)
    assert count_mappings(200) - before < 100


def test_other_threads_run_during_a_call(python):
    python(f"""{AFTER_START}
    after_start(lambda: open("finish", "w").close())
    vox.lua({WAITS!r})
    """)


def test_ctrl_c_stops_lua_and_kernels(python):
    output = python(f"""{AFTER_START}
    source = "__global__ void f(volatile int *p) {{ for (long i = 0; i < N; i++) *p += 1; }}"
    source = source.replace("N", "4e7" if vox.device()["kind"] == "cuda" else "4e18")
    kernel, counter = vox.kernel(source=source), vox.array(dtype="i32", length=1)
    spin = "k, a = ... io.open('started', 'w'):close() k:launch({{grid=1, block=1}}, a) a:get(0)"
    for code in ({WAITS!r}, spin):
        after_start(ctrl_c)
        try:
            vox.lua(code, kernel, counter)
        except KeyboardInterrupt:
            print("stopped", vox.lua("return 1"))
        os.remove("started")
    os._exit(sys.stdout.flush() or 0)
    """)
    assert output == "stopped 1\n" * 2


def test_ctrl_c_spares_another_threads_call_and_a_programs_own_handler(python):
    output = python(f"""{AFTER_START}
    worker = threading.Thread(target=lambda: print(vox.lua({WAITS!r} + " return 'done'")))
    worker.start()
    try:
        after_start(ctrl_c)
        while True:
            vox.clock()
    except KeyboardInterrupt:
        open("finish", "w").close()
    worker.join()
    os.remove("started"), os.remove("finish")
    signal.signal(signal.SIGINT, lambda *_: print("handled"))
    after_start(lambda: (ctrl_c(), time.sleep(0.1), open("finish", "w").close()))
    vox.lua({WAITS!r})
    """)
    assert output == "done\nhandled\n"


def test_a_fork_works_only_before_the_first_use(python):
    output = python("""
        import os

        def in_fork():
            if os.fork() == 0:
                try:
                    print(vox.array(data=[4]).get(0), flush=True)
                except vox.Error as error:
                    print(error, flush=True)
                os._exit(0)
            os.wait()

        in_fork()
        vox.device()
        in_fork()
    """)
    assert output.startswith("4.0\n") and "spawn the process instead" in output


def test_the_process_ends_cleanly_with_things_still_held(python):
    python("""
        kept = vox.asvolume(np.zeros((9, 9, 9)))
        kept = [kept, kept.__dlpack__(), kept.stream() + 1, np.asarray(kept)]
        kept.append(kept)
    """)
    assert not list(pathlib.Path().glob(".voxkiln*"))


def test_settings(python):
    output = python("""
        vox.configure(device="emulate", memory="1M", quiet=True)
        print(vox.device()["kind"], vox.device()["memory"], vox.asvolume(np.eye(3)).get(1, 1))
    """)
    assert output == f"emulate {1 << 20} 1.0\n"
