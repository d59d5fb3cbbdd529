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
