"""Classification of the `--pages` inputs into archives and mirrors."""

from struclick_shared.errors import InputError
from struclick_shared.models.request import Request
from struclick_shared.storage.input_files import InputFile, list_input_files
from struclick_summarizer.page_index.archive_reader import ARCHIVE_SUFFIX, validate_archive
from struclick_summarizer.page_index.mirror_reader import MirrorPage, list_mirror_pages


def check_pages(request: Request) -> None:
    """Raise `InputError` if a page input is missing or has an unknown format. No page is indexed."""
    for file in list_page_inputs(request)[0]:
        validate_archive(file.path)


def list_page_inputs(request: Request) -> tuple[list[InputFile], dict[str, list[MirrorPage]]]:
    """Return the WARC and WACZ files, and the pages of each mirror directory."""
    if not request.pages:
        raise InputError("no pages were given: pass a WARC file, a WACZ file or a mirror directory with --pages")
    all_archives: set[InputFile] = set()
    mirrors = {}
    for root in sorted(set(request.pages)):
        files = list_input_files(root)
        is_file = len(files[0].path) <= len(root)
        archives = {file for file in files if is_file or ARCHIVE_SUFFIX.search(file.path)}
        pages = list_mirror_pages(root, [file for file in files if file not in archives])
        if any(page.path_url for page in pages):
            mirrors[root] = pages
        elif not archives:
            raise InputError(f"{root}: the directory has no WARC or WACZ files, and no pages in the layout HOST/PATH")
        all_archives |= archives
    return sorted(all_archives), mirrors
