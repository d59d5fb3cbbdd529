"""The jobs in benchmarks/jobs.py give correct results, plain and fused."""

import jobs
import numpy as np
import pytest

import gridstride as gs


@pytest.mark.parametrize("where", ["host", "resident", "split"])
@pytest.mark.parametrize(
    "name",
    [
        "flatfield",
        "imagestats",
        "cosine",
        "cg",
        "fused flatfield",
        "fused imagestats",
        "fused cosine",
    ],
)
def test_a_job_passes_its_own_check(backend, name, where):
    plain = name.removeprefix("fused ")
    inputs = getattr(jobs, f"make_{plain}")(
        backend.many // 10 if plain == "cg" else 2 * backend.many
    )
    place = {
        "host": np.asarray,
        "resident": gs.asarray,
        "split": lambda a: gs.scatter(a, backend.four),
    }[where]
    job = getattr(jobs, plain) if name == plain else gs.fuse(getattr(jobs, plain))
    getattr(jobs, f"check_{plain}")([np.asarray(x) for x in job(gs, *map(place, inputs))], *inputs)
