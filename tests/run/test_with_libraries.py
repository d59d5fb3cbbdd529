"""Libraries get real ndarrays from a script, and may write to them, keep them or call back."""

from pathlib import Path

import pytest

USES = sorted(Path(__file__).with_name("uses").glob("with_*.py"))


@pytest.mark.parametrize("path", USES, ids=lambda path: path.stem)
def test_a_library(folder, path):
    pytest.importorskip(path.stem.removeprefix("with_"))
    folder.check(path.read_text())


def test_pickles_open_without_gridstride(folder):
    folder.run("""
        import pickle, types
        state = types.SimpleNamespace(x=large() * 2, parts=[large()[::2], large().sum()])
        for protocol in 2, 5:
            with open(f"{protocol}.pkl", "wb") as file:
                pickle.dump(state, file, protocol)
            assert b"gridstride" not in open(f"{protocol}.pkl", "rb").read()
            assert (pickle.load(open(f"{protocol}.pkl", "rb")).x == state.x).all()
    """)


def test_containers_get_their_proxies_back(folder):
    folder.run("""
        import pickle
        state = {"u": large(), "history": [large() * 2]}
        pickle.dumps(state)
        assert has_proxy(state["u"]) and has_proxy(state["history"][0])
    """)


def test_an_array_stays_one_object(folder):
    folder.check("""
        import collections, pickle, types
        x, box = large(), np.empty(1, object)
        box[0] = x
        x += 1
        box[0][0, 0] = 70
        parts = [x, x + 1, x + 2]
        np.random.default_rng(3).shuffle(parts)
        first, holder = pickle.loads(pickle.dumps([x, types.SimpleNamespace(x=x)]))
        first += 1
        masked = np.ma.array(x)
        Pair = collections.namedtuple("Pair", "a b")
        print(x[0, 0], box[0].sum(), [part is x for part in parts], holder.x[0, 0])
        print(np.ma.getdata(x) is x, np.ma.stack(Pair(x * 2, masked)).sum())
    """)


def test_a_thread_gets_its_turn(folder):
    folder.check("""
        import threading, time
        x = np.zeros(200_000)
        def work():
            for _ in range(30):
                x[100_000:] += 1
                time.sleep(0.001)
        thread = threading.Thread(target=work)
        thread.start()
        while thread.is_alive():
            x[:100_000] += 1
        print(x[100_000:].min(), x[100_000:].max())
    """)
