def read_numbers(path):
    with open(path) as lines:
        return [float(line) for line in lines if line.strip()]


def mid(xs):
    s = sorted(xs)  # sort first
    m = len(s) // 2
    if len(s) % 2:
        return s[m]
    return (s[m - 1] + s[m]) / 2
