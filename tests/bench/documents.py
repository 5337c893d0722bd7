"""Reading documents, start-up included, against markitdown. The run installs it, and so needs a package index."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import docx
import openpyxl
from fpdf import FPDF

from exf_weixin.documents.writing import write
from exf_weixin.model.documents import MAX_MEMORY_BYTES, MAX_SECONDS, Format
from tests.bench.rig import ratio, size, within

ROUNDS = 3
# A child's peak starts from its parent's size, so a small process stands between.
_PEAK_OF = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def _word(path):
    document = docx.Document()
    for number in range(30):
        document.add_paragraph(f"Clause {number}. The rent is due on the fifth.")
    document.save(path)


def _pdf(path):
    pdf = FPDF()
    pdf.set_font("helvetica", size=10)
    for number in range(200):
        pdf.add_page()
        pdf.multi_cell(0, 5, f"Clause {number}. " + "The quarter went as planned. " * 30)
    pdf.output(path)


def _sheet(path):
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
    for number in range(50_000):
        sheet.append([f"Clause {number}", "浦东店", number, number * 1.5, number % 7, number % 100 / 100])
    book.save(path)


def _run(command, home):
    """Milliseconds, and the peak in MiB as Linux counts it."""
    began, environment = time.perf_counter(), {"HOME": home, "PATH": os.defpath, "PYTHONPATH": str(Path.cwd())}
    done = subprocess.run([sys.executable, "-c", _PEAK_OF, *command], env=environment, capture_output=True, check=True)
    assert b"Clause 29" in done.stdout
    return (time.perf_counter() - began) * 1000, int(done.stdout.split()[-1].rpartition(b"}")[2]) / 1024


def documents():
    """MARKITDOWN names one that is installed already."""
    cases = {"a small Word file": ("a.docx", _word), "200 pages": ("a.pdf", _pdf), "50,000 rows": ("a.xlsx", _sheet)}
    with tempfile.TemporaryDirectory() as folder:
        if not (markitdown := os.environ.get("MARKITDOWN")):
            venv.create(folder, with_pip=True)
            subprocess.run([f"{folder}/bin/pip", "install", "--quiet", "markitdown[docx,pdf,xlsx]"], check=True)
            markitdown = f"{folder}/bin/markitdown"
        for what, (name, make) in cases.items():
            make(path := f"{folder}/{name}")
            ours = [sys.executable, "-m", "exf_weixin.documents.child", path, str(MAX_SECONDS), str(MAX_MEMORY_BYTES)]
            rounds = [(*_run(ours, folder), *_run([markitdown, path], folder)) for _ in range(ROUNDS)]
            took, peak, theirs, _ = map(statistics.median, zip(*rounds, strict=True))
            yield ratio(f"Reading {what}, to markitdown", took, theirs, 0.5)
            yield size(f"Memory for {what}", peak, 200)


def writing():
    """In a child process, start-up included."""
    header = "# 汇总\n\n| 编号 | 门店 | 数量 | 金额 |\n|---|---|---|---|\n"
    for rows, most in ((20, 1000), (2000, 5000)):
        markdown = header + "".join(f"| {row:05} | 浦东店 | {row} | {row * 1.5:.2f} |\n" for row in range(rows))
        for format in (Format.WORD, Format.EXCEL, Format.PDF):
            took = []
            for _ in range(ROUNDS):
                began = time.perf_counter()
                written = asyncio.run(write(markdown, format))
                took.append((time.perf_counter() - began) * 1000)
            assert written.format is format, "this needs a Chinese font"
            yield within(f"Writing {rows:,} rows as {format}", statistics.median(took), most)


MEASURES = (documents, writing)
