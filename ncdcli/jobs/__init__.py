"""A typed function for each command: inputs and options in, a result out.

The commands call these functions, and the Python API is these functions. Every default and every
check of an option is here or below. This module loads none of them.
"""

FOLDS = 5  # the usual number for cross-validation
TRIALS = 10  # random draws of the shots; gives a confidence interval of about one point

# The folds and values of k that the compressed kNN paper uses.
PROTOCOL_FOLDS = 10
PROTOCOL_KS = (5, 10, 15, 20)

VARIED = (
    "compressor",
    "level",
    "method",
    "metric",
    "combiner",
    "k",
    "shots",
    "parts",
)  # by `ablate`

WITHIN = 0.35  # for `uniq`: a few typos in a short text. MinHash users would say a Jaccard of 0.7
BYTES_PER_PHRASE = 64  # for `index`, which is then about 3% of the size of its files
