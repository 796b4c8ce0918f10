"""Peers for few, skewed and wrong labels."""

from common import labelled


def _embedded(texts):
    """By all-MiniLM-L6-v2 in ONNX Runtime, in batches of like length."""
    import numpy as np
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    name = "Xenova/all-MiniLM-L6-v2"
    session = InferenceSession(hf_hub_download(name, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(256)
    vectors = np.empty((len(texts), 384))
    for rows in np.array_split(np.argsort(list(map(len, texts))), len(texts) // 16 + 1):
        encoded = tokenizer.encode_batch([texts[row] for row in rows])
        ids, mask = np.array([(each.ids, each.attention_mask) for each in encoded]).swapaxes(0, 1)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        vectors[rows] = (session.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _logistic(**options):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=10, max_iter=300, **options)


def minilm(train, test):
    labels, texts = labelled(train)
    model = _logistic(class_weight="balanced").fit(_embedded(texts), labels)
    return model.predict(_embedded(labelled(test)[1]))


def minilm_shots(train, test, shots, trials):
    """The mean accuracy over draws of a few rows from each class."""
    import numpy as np

    (labels, texts), (truth, queries) = labelled(train), labelled(test)
    rng, labels, vectors = np.random.default_rng(0), np.array(labels), _embedded(queries)
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    scores = []
    for _ in range(int(trials)):
        rows = np.concatenate([rng.permutation(own)[: int(shots)] for own in classes])
        model = _logistic().fit(_embedded([texts[row] for row in rows]), labels[rows])
        scores.append(model.score(vectors, truth))
    return [np.mean(scores)]


def _logistic_on_words(**options):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    return make_pipeline(TfidfVectorizer(sublinear_tf=True), _logistic(**options))


def logistic(train, test, class_weight=None):
    """Each query's label and confidence."""
    model = _logistic_on_words(class_weight=class_weight).fit(*labelled(train)[::-1])
    probabilities = model.predict_proba(labelled(test)[1])
    return (f"{model.classes_[row.argmax()]}\t{row.max()}" for row in probabilities)


def logistic_doubts(train):
    """Line numbers, from that whose label is least likely under cross-validation."""
    import numpy as np
    from sklearn.model_selection import cross_val_predict

    labels, texts = labelled(train)
    numbers = np.unique(labels, return_inverse=True)[1]
    probabilities = cross_val_predict(_logistic_on_words(), texts, numbers, method="predict_proba")
    return probabilities[np.arange(len(texts)), numbers].argsort() + 1
