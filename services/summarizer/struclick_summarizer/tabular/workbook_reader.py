"""The sheets of a workbook, as rows of text."""

import io

lazy import python_calamine

from struclick_shared.errors import InputError
from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.record_reader import convert_to_text


def read_sheets(file: TableFile) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet that has any, by the sheet's name. The first row is row 1."""
    file.counter.unit = "row"
    with file.open_bytes() as stream:
        content = io.BytesIO(stream.read())
    try:
        with python_calamine.CalamineWorkbook.from_filelike(content) as workbook:
            sheets = {
                sheet.name: workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for sheet in workbook.sheets_metadata
                if sheet.visible == python_calamine.SheetVisibleEnum.Visible
                and sheet.typ == python_calamine.SheetTypeEnum.WorkSheet
            }
    except python_calamine.CalamineError:
        raise InputError(
            f"{file.path}: the file is a ZIP archive, or a damaged or encrypted workbook; extract it, or save it as CSV"
        ) from None
    return {name: [list(map(convert_to_text, row)) for row in rows] for name, rows in sheets.items() if rows}
