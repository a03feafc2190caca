"""A vector index in SQLite that follows the chunk feed, so that an edit to one paragraph costs one embedding.

    pip install huggingface-hub onnxruntime 'tokenizers>=1'
    roundcrawl crawl https://example.org --set chunk_characters=1000   # about as much as the model reads
    python semantic_search.py update                                   # again after each crawl
    python semantic_search.py ask "How do I reset my password?"

The model, all-MiniLM-L6-v2, is for English. It is 23 MB, and is downloaded from Hugging Face on first use.
"""

import argparse
import re
import sqlite3
from contextlib import closing
from functools import cache
from itertools import islice

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

import roundcrawl

MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS = 256  # what it was trained on
EVENTS_A_TRANSACTION = 200
SCHEMA = """
    CREATE TABLE IF NOT EXISTS chunks (chunk_id TEXT PRIMARY KEY, link TEXT, markdown TEXT, vector BLOB);
    CREATE TABLE IF NOT EXISTS position (id INTEGER PRIMARY KEY CHECK (id = 1), cursor TEXT);
"""


@cache
def load_model():
    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.truncation, tokenizer.padding = Truncation(MOST_TOKENS), None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), options)
    return tokenizer.compile(), session


def embed(text):
    """The mean of the tokens' vectors, with length 1."""
    tokenizer, session = load_model()
    tokens = tokenizer.encode(text)
    inputs = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
    vector = session.run(None, {name: np.array([values]) for name, values in inputs.items()})[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def update(db, store):
    """Apply what is new in the feed, and return the number of embeddings that took."""
    (cursor,) = db.execute("SELECT max(cursor) FROM position").fetchone()
    feed, embedded = roundcrawl.chunk_changes(store, after=cursor), 0
    while changes := list(islice(feed, EVENTS_A_TRANSACTION)):
        with db:  # the cursor moves in the transaction that applies its events
            for change in changes:
                db.execute("DELETE FROM chunks WHERE chunk_id = ?", [change.chunk_id])
                if change.markdown and not re.fullmatch("#.*", change.markdown):  # a heading alone answers nothing
                    without_urls = re.sub(r"\]\([^)\s]*\)", "]", change.markdown)
                    vector = embed(f"{' > '.join(change.headings)}\n{without_urls}")
                    values = [change.chunk_id, change.link, change.markdown, vector.tobytes()]
                    db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?)", values)
                    embedded += 1
            db.execute("REPLACE INTO position VALUES (1, ?)", [changes[-1].cursor])
    with db, roundcrawl.connect(store) as corpus:  # a chunk that has only moved to another page has no event
        links = corpus.sql("SELECT link, chunk_id FROM chunks WHERE page IS NOT NULL").fetchall()
        db.executemany("UPDATE chunks SET link = ?1 WHERE chunk_id = ?2 AND link <> ?1", links)
    return embedded


def ask(db, question, most=3):
    """The link and the Markdown of the nearest chunks. It compares with every one, which suits a few sites."""
    wanted = embed(question)
    db.create_function("likeness", 1, lambda vector: float(np.frombuffer(vector, np.float32) @ wanted))
    return db.execute("SELECT link, markdown FROM chunks ORDER BY likeness(vector) DESC LIMIT ?", [most]).fetchall()


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("update", "ask"))
    parser.add_argument("question", nargs="?")
    parser.add_argument("--store", default="crawl-store")
    parser.add_argument("--index", default="vectors.db")
    args = parser.parse_args(argv)
    if args.command == "ask" and not args.question:
        parser.error("ask needs a question")
    with closing(sqlite3.connect(args.index)) as db:
        db.execute("PRAGMA secure_delete = true")  # or purged text would stay in the file's free pages
        db.executescript(SCHEMA)
        if args.command == "update":
            print(f"Chunks embedded: {update(db, args.store)}")
        else:
            for link, markdown in ask(db, args.question):
                print(link, markdown, sep="\n\n", end="\n\n\n")


if __name__ == "__main__":
    main()
