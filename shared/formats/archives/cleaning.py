"""Makes the clean copy of a ZIP, or of the office file that it is."""

from shared.formats.archives.reader import ZipReader
from shared.formats.archives.zip_copy import ZipCopy
from shared.formats.cleaning import SIGNED, UNCHANGED
from shared.formats.members.cleaner import MemberCleaner
from shared.formats.members.unseen import is_system_file, is_system_folder
from shared.formats.model import Cleaned, Source, Undecodable
from shared.formats.office import iwork
from shared.formats.office.cleaning import clean_package
from shared.formats.office.package import is_package


def clean(source: Source) -> Cleaned:
    cleaner = MemberCleaner(source)
    with source.open() as file:
        try:
            archive = ZipReader(file, cleaner.budget)
        except Undecodable:
            return UNCHANGED
        if archive.is_signed:
            return SIGNED
        with ZipCopy(archive, cleaner) as copy:
            if is_package(archive):
                clean_package(copy)
            else:
                _clean_members(copy)
            return copy.finish()


def _clean_members(copy: ZipCopy) -> None:
    iwork_cleaner = iwork.Cleaner(copy)
    for entry in copy.archive.entries:
        if entry not in copy.readable:
            copy.keep(entry)
        elif is_system_file(member := copy.member(entry)) or is_system_folder(member):
            copy.drop()
        elif not iwork_cleaner.clean(entry, member):
            copy.clean(entry, member)
