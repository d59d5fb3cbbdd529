"""The simulator itself notices the mistakes that it exists to catch."""

import pytest
from support.processes import in_child

pytestmark = [pytest.mark.simulated, pytest.mark.gpu]


@pytest.mark.parametrize(
    ("mistake", "outcome"),
    [
        ("none", 0),
        ("missing wait", -1),
        ("copy not awaited", -1),
        ("kernel not awaited", 700),
        ("memory of another device", 700),
        ("overrun", 700),
        ("stream of another device", 400),
        ("event of another device", 400),
        ("absent lane", 715),
        ("divergent barrier", 715),
    ],
)
def test_the_simulator_catches_misuse_of_cuda(mistake, outcome):
    code = f"print(simulator.library().sim_misuse({mistake.encode()!r}))"
    # Without a wait, the order is left to chance, so it takes a few seeds to lose.
    seeds = range(6) if mistake in ("missing wait", "none") else [1]
    outcomes = {int(in_child(code, GRIDSTRIDE_SIM=f"seed={seed}").stdout) for seed in seeds}
    assert outcomes - {0} == {outcome} - {0}
