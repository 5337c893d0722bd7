// Lays out the blocks of outline.py. typesetting.py supplies `data` and `fonts`.

#set page(width: data.width * 1pt, height: data.height * 1pt, margin: data.margin * 1pt, numbering: "1")
#set text(size: 11pt)
#set par(leading: 0.75em)
#set block(spacing: 1.1em)
#show heading: set block(above: 1.4em, below: 0.9em)
#show heading.where(level: 1): set text(size: 20pt)
#show heading.where(level: 2): set text(size: 15pt)
#show heading.where(level: 3): set text(size: 13pt)
#show link: set text(fill: rgb("0563c1"))

// A line may break between boxes. A zero-width space would do too, but would end up in copied text.
#show regex("[!-~]{" + str(data.longest_word + 1) + ",}"): word => word.text.clusters().map(box).join()

#let bold(body) = if fonts.has_bold { strong(body) } else { text(stroke: 0.03em, body) }

#let spans(line) = for (words, styles, address) in line {
  let body = if "code" in styles {
    text(font: fonts.code, size: 0.85em, words.replace(regex("(?m)^ +"), found => "\u{a0}" * found.text.len()))
  } else { text(words) }
  if "bold" in styles { body = bold(body) }
  if "italic" in styles { body = text(font: fonts.text.rev(), emph(body)) } // Chinese fonts have no italics
  if "struck" in styles { body = strike(body) }
  if address == "" { body } else { link(address, body) }
}

#let table-of(each) = text(size: 10pt, table(
  columns: each.widths.map(width => width * 1fr),
  align: each.aligns.map(side => (left: left, center: center, right: right).at(side)),
  inset: (x: 5pt, y: 7pt),
  stroke: 0.5pt + luma(170),
  fill: (_, row) => if row == 0 { rgb("eef2f7") },
  table.header(..each.rows.first().map(cell => bold([#spans(cell)]))),
  ..each.rows.slice(1).join(default: ()).map(cell => [#spans(cell)]),
))

#for each in data.blocks {
  let body = [#spans(each.spans)]
  if each.kind == "table" {
    block(table-of(each))
    continue
  } else if each.kind == "heading" {
    body = heading(level: each.level, if fonts.has_bold { body } else { bold(body) })
  } else if each.kind == "code" {
    body = block(width: 100%, fill: luma(244), inset: 8pt, body)
  } else if each.kind == "rule" {
    body = line(length: 100%, stroke: 0.5pt + luma(170))
  }
  if each.depth > 0 {
    let indent = (calc.min(each.depth, 8) - 1) * 2em
    let marker = box(inset: (right: 0.4em), each.marker)
    body = context grid(columns: (indent, calc.max(2em.to-absolute(), measure(marker).width), 1fr), [], marker, body)
  }
  if each.quoted {
    body = block(stroke: (left: 2pt + luma(200)), inset: (left: 10pt, y: 3pt), text(fill: luma(80), body))
  }
  if each.kind == "heading" { body } else { block(width: 100%, body) }
}
