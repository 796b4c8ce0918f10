import random

from ncdcli.core.prefixes import common_prefix


def test_the_common_prefix_is_the_longest_that_all_strings_have():
    rng = random.Random(0)
    for _ in range(500):
        strings = ["".join(rng.choices("ab", k=rng.randrange(5))) for _ in range(rng.randint(1, 4))]
        prefixes = [strings[0][:length] for length in range(5)]
        longest = [x for x in prefixes if all(string.startswith(x) for string in strings)][-1]
        assert common_prefix(strings) == longest
        assert common_prefix([string.encode() for string in strings]) == longest.encode()
