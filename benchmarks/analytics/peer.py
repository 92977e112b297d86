"""LangChain's `create_agent` on the same questions: python peer.py FOLDER MODEL [DATABASE...]

It gets the table definitions and one tool, whose errors go back to it. Its answer is the rows of
its first query that runs: left to go on, these models follow a right query with unrelated ones.
Results are appended to FOLDER/peer-MODEL.jsonl, so it resumes.
"""

import json
import sqlite3
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from databases import build
from langchain.agents import create_agent
from langchain_ollama import ChatOllama
from langgraph.errors import GraphRecursionError
from questions import questions

MODEL_CALLS = 4


def answer(model, path, question):
    result = {"tool_ran": False, "rows": None, "query": None, "calls": 0}

    def run_sql(query: str) -> str:
        """Run a SQLite query on the database and return its rows."""
        result["tool_ran"] = True
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                rows = database.execute(query).fetchall()
        except sqlite3.Error as error:
            return f"Error: {error}"
        result.update(rows=rows, query=query)
        return str(rows[:10])

    with closing(sqlite3.connect(path)) as database:
        tables = [
            " ".join(sql.split()) for (sql,) in database.execute("SELECT sql FROM sqlite_master")
        ]
    # Of four wordings tried, this one most often gets the small model to call the tool.
    system = "\n".join(["Tables:", *tables, "Reply only with a <tool_call> to run_sql."])
    agent = create_agent(
        ChatOllama(model=model, temperature=0, num_predict=160),
        [run_sql],
        system_prompt=system,
    )
    with suppress(GraphRecursionError):
        asked = {"messages": [("user", question)]}
        for update in agent.stream(asked, {"recursion_limit": 2 * MODEL_CALLS}):
            result["calls"] += "model" in update
            if result["rows"] is not None:
                break
    return result


def main(folder, model, only):
    paths, log = build(folder), folder / f"peer-{model}.jsonl"
    log.touch()
    done = {json.loads(line)["question"] for line in log.read_text().splitlines()}
    for question in questions():
        if question.text not in done and question.database in (only or paths):
            began = time.monotonic()
            result = answer(model, paths[question.database], question.text)
            result |= {"question": question.text, "seconds": time.monotonic() - began}
            with log.open("a") as file:
                print(json.dumps(result), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2], sys.argv[3:])
