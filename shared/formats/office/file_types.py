"""The true types of office files, by what each declares itself to be."""

from shared.formats.model import FileType

_OOXML = "application/vnd.openxmlformats-officedocument"
_ODF = "application/vnd.oasis.opendocument"
_EXTENSIONS = {
    f"{_OOXML}.wordprocessingml.document": ".docx",
    f"{_OOXML}.wordprocessingml.template": ".dotx",
    f"{_OOXML}.spreadsheetml.sheet": ".xlsx",
    f"{_OOXML}.spreadsheetml.template": ".xltx",
    f"{_OOXML}.presentationml.presentation": ".pptx",
    f"{_OOXML}.presentationml.slideshow": ".ppsx",
    f"{_OOXML}.presentationml.template": ".potx",
    "application/vnd.ms-word.document.macroEnabled.12": ".docm",
    "application/vnd.ms-excel.sheet.macroEnabled.12": ".xlsm",
    "application/vnd.ms-excel.sheet.binary.macroEnabled.12": ".xlsb",
    "application/vnd.ms-powerpoint.presentation.macroEnabled.12": ".pptm",
    f"{_ODF}.text": ".odt",
    f"{_ODF}.text-template": ".ott",
    f"{_ODF}.spreadsheet": ".ods",
    f"{_ODF}.spreadsheet-template": ".ots",
    f"{_ODF}.presentation": ".odp",
    f"{_ODF}.presentation-template": ".otp",
    f"{_ODF}.graphics": ".odg",
    "application/epub+zip": ".epub",
}


def declared_by(declaration: str) -> FileType | None:
    """Return the type that a `mimetype` entry names, or that has a main part of this content type."""
    content_type = declaration.removesuffix("+xml")
    content_type = content_type.replace("macroEnabled.main", "macroEnabled.12").removesuffix(".main")
    extension = _EXTENSIONS.get(content_type)
    return FileType(content_type, extension, "office") if extension else None


def is_workbook(file_type: FileType) -> bool:
    return "sheet" in file_type.content_type
