"""gensim's CBOW as a whole command, with our default size, window and negatives.

python -m benchmarks.gensim_cbow TOKENS_FILE file|list THREADS OUT_FOLDER
"""

import json
import sys
import time
from pathlib import Path

from gensim.models import Word2Vec

if __name__ == "__main__":
    tokens, mode, threads, out = sys.argv[1:]
    model = Word2Vec(vector_size=100, window=5, negative=5, sample=0, min_count=1, workers=int(threads), epochs=5)
    if mode == "file":
        source = {"corpus_file": tokens}
    else:
        source = {"corpus_iterable": [line.split() for line in Path(tokens).read_text("utf-8").splitlines()]}
    model.build_vocab(**source)
    started = time.perf_counter()
    words, _ = model.train(**source, total_examples=model.corpus_count, total_words=model.corpus_total_words, epochs=5)
    seconds = time.perf_counter() - started
    model.wv.save_word2vec_format(f"{out}/gensim.bin", binary=True)
    Path(out, "gensim.json").write_text(json.dumps({"words": words, "seconds": seconds}))
