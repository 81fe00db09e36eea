"""Tells from a judged picture whether the app reads the words in pictures."""

from airlock_cli.doctor.findings import Failed, NotChecked
from airlock_client import Upload


def check_picture_text(upload: Upload) -> str:
    moderation = upload["moderation"]
    if moderation and "picture_text" not in moderation["unchecked"]:
        return "The app searched the picture for words."
    if moderation and moderation["cause"]:
        raise Failed(
            f"The picture was not searched for words: {moderation['cause']}.",
            "PICTURE_TEXT_MODELS names a wrong folder, the package lacks rapidocr, or the instance is short "
            "of memory: look in the log for picture_text.no_models or picture_text.stopped.",
        )
    raise NotChecked("READ_PICTURE_TEXT is false, so words in pictures are not judged.")
