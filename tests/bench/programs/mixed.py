"""Objects, dictionaries, a heap, JSON and regular expressions, for the Python interpreter."""
import collections
import heapq
import json
import random
import re


class Graph:
    def __init__(self, size):
        self.edges = [
            [(random.randrange(size), random.randint(1, 99)) for _ in range(5)] for _ in range(size)
        ]

    def distances(self, start):
        found, queue = {}, [(0, start)]
        while queue:
            distance, node = heapq.heappop(queue)
            if node not in found:
                found[node] = distance
                for neighbour, length in self.edges[node]:
                    heapq.heappush(queue, (distance + length, neighbour))
        return found


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


random.seed(1)
for start in range(20):
    distances = Graph(8000).distances(start)
    text = json.dumps([{"node": f"n{node}", "far": far} for node, far in distances.items()])
    commonest = collections.Counter(re.findall(r"\d+}", text)).most_common(1)
    print(sum(row["far"] for row in json.loads(text)), commonest, fibonacci(26))
