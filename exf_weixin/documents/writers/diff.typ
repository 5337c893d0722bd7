// Lays out the rows of diff.py, which has wrapped them. typesetting.py supplies `data` and `fonts`.

#set page(width: 288pt, height: 600pt, margin: (x: 4pt, top: 8pt, bottom: 18pt), numbering: "1 / 1")
#set text(font: fonts.code, size: 8pt, top-edge: 0.85em, bottom-edge: -0.25em, cjk-latin-spacing: none, ligatures: false)
#set par(leading: 0.2em)
#set block(spacing: 0pt)

#let fills = ("+": rgb("dafbe1"), "-": rgb("ffe3e0"), "@": rgb("eaf2fd"), " ": none)
#let inks = ("+": rgb("116329"), "-": rgb("b3261e"), "@": luma(95), " ": black)
#let unbroken(lines) = lines.map(line => line.replace(" ", "\u{a0}") + "\u{a0}").join("\n")

#block(inset: (x: 4pt, bottom: 2pt), text(font: fonts.text, size: 10pt, data.title))

#for (name, rows) in data.files {
  let bar = block(width: 100%, fill: rgb("34404e"), inset: 4pt, text(fill: white, size: 8.5pt, unbroken(name)))
  v(6pt, weak: true)
  grid(
    columns: (21pt, 8pt, 1fr),
    align: (right, center, left),
    inset: (y: 0.8pt),
    fill: (_, y) => if y > 0 { fills.at(rows.at(y - 1).first()) },
    grid.header(grid.cell(colspan: 3, inset: 0pt, align: left, bar)),
    ..for (mark, number, lines) in rows {
      (
        text(size: 6pt, top-edge: 6.5pt, fill: luma(110), number),
        if mark in "+-" { text(fill: inks.at(mark), mark) },
        if mark == "@" { text(fill: inks.at(mark), unbroken(lines)) } else { unbroken(lines) },
      )
    },
  )
}
