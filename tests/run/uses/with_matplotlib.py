import hashlib
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation
from support.large import large

x = large(60, 80)
figure, (left, right) = plt.subplots(1, 2, figsize=(3, 2))
image = left.imshow(x)
right.contourf(*np.meshgrid(np.arange(80), np.arange(60)), x * 2)
right.quiver(x[::9, ::9], x[::9, ::9])
right.hist((x / 2).ravel())
x *= 0


def draw(frame):
    image.set_data(large(60, 80) + frame)
    return (image,)


FuncAnimation(figure, draw, 2).save("film.gif", writer="pillow")
print(hashlib.md5(Path("film.gif").read_bytes()).hexdigest())
