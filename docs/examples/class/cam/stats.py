def read_numbers(path):
    with open(path) as lines:
        return [float(line) for line in lines if line.strip()]


def median(values):
    rest = list(values)
    while len(rest) > 2:
        rest.remove(min(rest))
        rest.remove(max(rest))
    return sum(rest) / len(rest)
