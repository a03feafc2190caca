"""Has LibreOffice save a report, a talk and a workbook in each of its formats."""

import html

from tests.support.programs import require, running

NAMESPACES = {
    **{name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("office", "text", "table", "meta")},
    **{name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("style", "presentation")},
    "draw": "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0",
    "svg": "urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xlink": "http://www.w3.org/1999/xlink",
}
ABOUT = """<office:meta><dc:title>Gezeiten für Häfen</dc:title><meta:initial-creator>Zoë</meta:initial-creator>
<meta:creation-date>2024-03-01T12:00:00</meta:creation-date></office:meta>"""
STYLES = """<office:styles>
<style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
 style:default-outline-level="1"/>
<style:style style:name="Heading_20_2" style:display-name="Heading 2" style:family="paragraph"
 style:default-outline-level="2"/></office:styles>
<office:automatic-styles><text:list-style style:name="L">
<text:list-level-style-bullet text:level="1" text:bullet-char="•"/></text:list-style></office:automatic-styles>"""
LINK = '<text:p><text:a xlink:type="simple" xlink:href="http://site.test/charts">Charts</text:a></text:p>'
LIST = """<text:list text:style-name="L"><text:list-item><text:p>Spring</text:p></text:list-item>
<text:list-item><text:p>Neap &lt;b&gt;</text:p></text:list-item></text:list>"""
ROWS = [["Port", "Metres"], ["Brest", "7"]]
FILTERS = {
    "text": {
        "docx": "MS Word 2007 XML",
        "doc": "MS Word 97",
        "odt": "writer8",
        "rtf": "Rich Text Format",
        "epub": "EPUB",
    },
    "presentation": {"pptx": "Impress MS PowerPoint 2007 XML", "ppt": "MS PowerPoint 97", "odp": "impress8"},
    "spreadsheet": {"xlsx": "Calc MS Excel 2007 XML", "xls": "MS Excel 97", "ods": "calc8"},
}
LOCKED = ("docx", "doc", "odt", "xlsx", "xls")
MACROS = """
Sub Convert(source, target, filter, password)
  On Error Resume Next ' an error would open a dialog, and wait
  Dim opening(0) As New com.sun.star.beans.PropertyValue, saving(1) As New com.sun.star.beans.PropertyValue
  opening(0).Name = "Hidden" : opening(0).Value = True
  saving(0).Name = "FilterName" : saving(0).Value = filter
  If password <> "" Then saving(1).Name = "Password" : saving(1).Value = password
  If password <> "" And InStr(filter, "XML") > 0 Then
    Dim keys(1) As New com.sun.star.beans.NamedValue
    keys(0).Name = "OOXPassword" : keys(0).Value = password
    keys(1).Name = "CryptoType" : keys(1).Value = "StrongEncryptionDataSpace"
    saving(1).Name = "EncryptionData" : saving(1).Value = keys()
  End If
  document = StarDesktop.loadComponentFromURL(source, "_blank", 0, opening())
  document.storeToURL(target, saving())
  document.close(True)
End Sub
"""


def table(name, rows):
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    written = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    return f'<table:table table:name="{name}">{"<table:table-column/>" * 2}{written}</table:table>'


def heading(level, text):
    return f'<text:h text:style-name="Heading_20_{level}" text:outline-level="{level}">{text}</text:h>'


def frame(content, role=""):
    role = role and f'presentation:class="{role}" presentation:style-name="Default-{role}"'
    return f'<draw:frame {role} svg:width="20cm" svg:height="4cm">{content}</draw:frame>'


def slide(title, *frames):
    title = title and frame(f"<draw:text-box><text:p>{title}</text:p></draw:text-box>", "title")
    return f"<draw:page>{title}{''.join(frames)}</draw:page>"


BODIES = {
    "text": heading(1, "Tides") + LIST + heading(2, "Heights") + table("Heights", ROWS) + LINK,
    "presentation": slide("Tides", frame(f"<draw:text-box>{LIST}</draw:text-box>"))
    + slide("")
    + slide("", frame(f"<draw:text-box>{LINK}</draw:text-box>"))
    + slide("Heights", frame(table("Heights", ROWS))),
    "spreadsheet": table("Heights", [["Spring tides"], [""], *ROWS])
    + table("Sources", [["Name", "Kind"], [LINK.removeprefix("<text:p>").removesuffix("</text:p>"), "map"]]),
}


def make_files(folder):
    """Write `tides.EXTENSION` and `locked.EXTENSION`. A macro saves them all, as each start takes seconds."""
    calls = []
    for kind, body in BODIES.items():
        source = folder / f"source.fod{'s' if kind == 'spreadsheet' else kind[0]}"
        names = " ".join(f'xmlns:{name}="{uri}"' for name, uri in NAMESPACES.items())
        source.write_text(
            f'<?xml version="1.0" encoding="UTF-8"?>\n<office:document {names} office:version="1.3" '
            f'office:mimetype="application/vnd.oasis.opendocument.{kind}">{ABOUT}{STYLES}'
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
        )
        for extension, name in FILTERS[kind].items():
            for stem, password in [("tides", ""), ("locked", "secret")][: 1 + (extension in LOCKED)]:
                calls.append(
                    f'Convert("{source.as_uri()}", "{folder.as_uri()}/{stem}.{extension}", "{name}", "{password}")'
                )
    command = [require("soffice"), f"-env:UserInstallation={folder.as_uri()}/profile", "--headless"]
    run([*command, "--terminate_after_init"], folder)
    code = html.escape("\n".join([MACROS, "Sub Main", *calls, "End Sub"]))
    (folder / "profile/user/basic/Standard/Module1.xba").write_text(
        '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" '
        f'script:language="StarBasic">{code}</script:module>'
    )
    run([*command, "macro:///Standard.Module1.Main"], folder)


def run(command, folder):
    with running(command, folder / "log") as process:
        assert process.wait(180) == 0
