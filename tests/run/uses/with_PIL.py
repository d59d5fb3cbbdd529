import numpy as np
from PIL import Image
from support.large import large

image = Image.fromarray((large() * 15).astype(np.uint8))
pixels = np.array(image.rotate(90))
pixels //= 2
print(pixels.sum(), (np.asarray(image) > 99).sum())
