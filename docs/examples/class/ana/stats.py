def read_numbers(path):
    with open(path) as lines:
        return [float(line) for line in lines if line.strip()]


def median(numbers):
    ordered = sorted(numbers)
    middle = len(ordered) // 2
    if len(ordered) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2
