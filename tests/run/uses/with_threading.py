import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support.large import large

x = large() * 2


def work(row):
    x[row] += np.ones(400)
    return np.sum(x[row] * large(400))


with ThreadPoolExecutor(4) as pool:
    sums = pool.map(work, range(100))
    for _ in range(20):
        y = (large() + 1).sum()
    print(sum(sums), y, (x * 2).sum())
thread = threading.Thread(target=np.random.default_rng(0).shuffle, args=(x,))
thread.start()
thread.join()
print(x[:3, 0])
