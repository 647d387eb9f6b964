"""The search finds what a naive one does, and its work does not grow with the number of patterns."""

from random import Random

from trueup.search import Search


def test_it_finds_the_longest_pattern_that_ends_at_each_place():
    random = Random(1)

    def text(longest):
        return bytes(random.choices(b"ab\0", k=random.randint(0, longest)))

    for _ in range(300):
        patterns = [text(5) for _ in range(random.randint(0, 8))]
        search = Search(patterns)
        for subject in (text(30), text(30)):
            ends = range(1, len(subject) + 1)
            starts = {end: [s for s in range(end) if subject[s:end] in patterns] for end in ends}
            assert list(search.spans(subject)) == [(starts[end][0], end) for end in ends if starts[end]]


def test_a_text_meets_few_of_many_patterns():
    looked_at = set()

    class Watched(bytes):
        def __getitem__(self, index):
            looked_at.add(self)
            return super().__getitem__(index)

    search = Search(Watched(b"token-%05d" % number) for number in range(20_000))
    assert list(search.spans(b"a token-01234 " * 100)) == [(2 + 14 * n, 13 + 14 * n) for n in range(100)]
    assert 0 < len(looked_at) < 200
