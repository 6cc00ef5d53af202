"""Which of nine speakers said this vowel? Sequences of 7 to 29 frames, with 12 cepstral coefficients each.

    python examples/vowels.py

The data are Japanese Vowels (M. Kudo, J. Toyama and M. Shimbo), as sktime ships them.
"""

from sktime.datasets import load_japanese_vowels

import hwres


def utterances(split):
    frames, speakers = load_japanese_vowels(split=split, return_type="df-list")
    return [frame.to_numpy() for frame in frames], speakers


def main(units=500):
    sequences, speakers = utterances("train")
    model = hwres.fit(sequences, labels=speakers, family="sas", units=units, test=0)
    score = model.score(*utterances("test"))
    print(f"{model}: {score.accuracy:.2%} of {score.samples} test utterances, bit-exact")
    print(*score.confusion, sep="\n")
    return model, score


if __name__ == "__main__":
    main()
