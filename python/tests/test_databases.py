"""A log that a query gives."""

import sqlite3
from contextlib import closing

import mastery


def test_a_query_gives_what_its_frame_does(tmp_path):
    frame, path = mastery.sample(2000), tmp_path / "school.db"
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("answers", database, index=False)
    query = "SELECT user, item, skill, correct, timestamp FROM answers"
    run = mastery.train(path, query=query, model="pfa", out=tmp_path / "run")
    assert run.predict(path)["p"].tolist() == run.predict(frame)["p"].tolist()
    assert mastery.summary(path, query=query + " WHERE correct")["answers"] == frame.correct.sum()
