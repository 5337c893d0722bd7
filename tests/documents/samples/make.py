"""Writes the lease in the formats that no Python library writes. Run it in this folder, with LibreOffice on PATH."""

import subprocess
import tempfile

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

document = docx.Document()
paragraph = document.add_paragraph("月租 ")
paragraph.add_run("8000").font.strike = True
paragraph.add_run("7500 元，保额 10")
paragraph.add_run("6").font.superscript = True
paragraph.add_run(" 元")
paragraph.add_run("底价 6000").font.hidden = True
paragraph = document.add_paragraph("押金为")
for tag, inner, text in (("del", "delText", "一个月"), ("ins", "t", "三个月")):
    change = f'<w:{tag} {nsdecls("w")} w:id="1" w:author="甲"><w:r><w:{inner}>{text}</w:{inner}></w:r></w:{tag}>'
    paragraph._p.append(parse_xml(change))
paragraph = document.add_paragraph()
for code, text in (("F0FE", "批准"), ("F0A8", "驳回")):
    box = f'<w:r {nsdecls("w")}><w:sym w:font="Wingdings" w:char="{code}"/></w:r>'
    paragraph._p.append(parse_xml(box))
    document.add_comment(paragraph.add_run(text), f"{text}的理由")
document.sections[0].header.paragraphs[0].text = "合同编号 42"
document.save("lease.docx")
for suffix in ("doc", "rtf", "odt"):
    subprocess.run(["soffice", "--headless", "--convert-to", suffix, "lease.docx"], check=True)

document = docx.Document()
paragraph = document.add_paragraph("押金")
paragraph.add_run("3000").font.double_strike = True
paragraph.add_run("2000")
with tempfile.TemporaryDirectory() as folder:
    document.save(source := f"{folder}/struck-twice.docx")
    subprocess.run(["soffice", "--headless", "--convert-to", "doc", source], check=True)
