import multiprocessing

from support.large import large

x = large() * 2


def work(y):
    return (x + y + large()).sum(), y * 2


if __name__ == "__main__":
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print([(a, b.max()) for a, b in pool.map(work, [x + 1, x + 2])], (x * 3).sum())
