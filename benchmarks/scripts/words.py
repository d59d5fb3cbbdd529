"""Python with no arrays: calls, objects, dicts and strings. Arguments: words, depth."""

import heapq
import math
import random
import sys
from collections import defaultdict

count, depth = map(int, sys.argv[1:])


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


class Node:
    def __init__(self):
        self.children = {}
        self.count = 0

    def insert(self, word):
        node = self
        for letter in word:
            if letter not in node.children:
                node.children[letter] = Node()
            node = node.children[letter]
        node.count += 1

    def size(self):
        return 1 + sum(child.size() for child in self.children.values())


def distances(edges, start):
    found, queue = {}, [(0.0, start)]
    while queue:
        distance, place = heapq.heappop(queue)
        if place not in found:
            found[place] = distance
            for other, length in edges[place]:
                heapq.heappush(queue, (distance + length, other))
    return found


random.seed(4)
words = ["".join(random.choices("etaoinsh", k=random.randint(2, 7))) for _ in range(count)]
root, edges = Node(), defaultdict(list)
for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
    root.insert(word.upper())
    edges[before[:4]].append((word[:4], math.log(1 + len(word))))
print(fibonacci(depth), root.size(), round(max(distances(edges, words[0][:4]).values()), 6))
