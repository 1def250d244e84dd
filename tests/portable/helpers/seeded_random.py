"""Pseudo-random numbers that are the same on every interpreter."""


class SeededRandom:
    """A linear congruential generator, with the method names of `random.Random`."""

    def __init__(self, seed):
        self._state = seed * 7919 + 1

    def randrange(self, stop):
        self._state = (self._state * 1103515245 + 12345) % (1 << 31)
        return (self._state >> 8) % stop

    def uniform(self, minimum, maximum):
        return minimum + (maximum - minimum) * self.randrange(10000) / 10000

    def choice(self, items):
        return items[self.randrange(len(items))]
