#!/usr/bin/env python3
"""Draws docs/counterexample.svg: the real workbench, in tmux, failing a wrong answer."""
import html
import os
import re
import subprocess
import tempfile
import time

WIDTH, HEIGHT, CELL_WIDTH, CELL_HEIGHT = 124, 30, 8.4, 18
INK, PAPER = "#d8dee9", "#1c2028"
COLOURS = {1: "#ff7b72", 2: "#7ee787", 5: "#d2a8ff", 6: "#79c0ff"}
ANSWER = """INSERT INTO current_people (customer_id, name, updated_at)
SELECT customer_id, name, updated_at
FROM incoming_people WHERE true
ON CONFLICT (customer_id) DO UPDATE
SET name = excluded.name, updated_at = excluded.updated_at
WHERE excluded.updated_at <> current_people.updated_at;"""


def capture(home):
    def tmux(*arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"{home}/tmux", *arguments]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    def wait_for(text):
        for _ in range(300):
            if text in tmux("capture-pane", "-p"):
                return
            time.sleep(0.1)
        raise SystemExit(f"The workbench never showed {text!r}.")

    start = ["env", "-u", "NO_COLOR", f"SQLDRILL_HOME={home}", "target/release/sqldrill", "guarded-upsert"]
    tmux("new", "-d", "-x", str(WIDTH), "-y", str(HEIGHT), *start)
    try:
        wait_for("4 rows")
        tmux("send-keys", "C-a")
        tmux("set-buffer", ANSWER.rstrip(";"), ";", "paste-buffer", "-p")
        tmux("send-keys", "F6")
        wait_for("It goes wrong")
        return tmux("capture-pane", "-p", "-e")
    finally:
        tmux("kill-server")


def restyle(style, codes):
    codes = iter(int(code or 0) for code in codes.split(";"))
    for code in codes:
        if code == 0:
            style.clear()
        elif code == 38:
            next(codes)
            style["colour"] = COLOURS.get(next(codes), INK)
        elif 30 <= code <= 39:
            style["colour"] = COLOURS.get(code - 30, INK)
        else:
            style[code] = True


def shapes(screen):
    style = {}
    for row, line in enumerate(screen.splitlines()):
        column, y = 0, (row + 1) * CELL_HEIGHT
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            if not text:
                restyle(style, codes)
                continue
            x, width, colour = (column + 1) * CELL_WIDTH, len(text) * CELL_WIDTH, style.get("colour", INK)
            if 7 in style:
                yield f'<rect x="{x:.1f}" y="{y - 4}" width="{width:.1f}" height="{CELL_HEIGHT}" fill="{colour}"/>'
                colour = PAPER
            looks = ' font-weight="bold"' * (1 in style) + ' opacity=".6"' * (2 in style)
            for word in re.finditer(r"\S+", text):
                place = f'x="{x + word.start() * CELL_WIDTH:.1f}" y="{y + 10}" textLength="{len(word[0]) * CELL_WIDTH:.1f}"'
                yield f'<text {place} fill="{colour}"{looks}>{html.escape(word[0])}</text>'
            column += len(text)


with tempfile.TemporaryDirectory() as home, open("docs/counterexample.svg", "w", encoding="utf-8") as picture:
    box = f"0 0 {(WIDTH + 2) * CELL_WIDTH:.0f} {(HEIGHT + 2) * CELL_HEIGHT}"
    font = "DejaVu Sans Mono, Menlo, Consolas, monospace"
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" font-family="{font}" font-size="14">', file=picture)
    print(f'<rect width="100%" height="100%" rx="8" fill="{PAPER}"/>', *shapes(capture(home)), "</svg>", sep="\n", file=picture)
