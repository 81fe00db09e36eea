"""The names of everything that Airlock keeps in its storage account.

The app never creates these: `infra/` does on Azure, and `airlock dev` does locally.
"""

from enum import StrEnum


class Container(StrEnum):
    INCOMING = "incoming"
    ORIGINALS = "originals"
    SERVED = "served"
    DOCUMENTS = "documents"
    VIEWS = "views"


class Queue(StrEnum):
    MODERATION = "moderation"
    HEAVY = "heavy"
    IMPORTS = "imports"
    WEBHOOKS = "webhooks"
    JOBS = "jobs"
    # The Functions host chooses the names below.
    MODERATION_POISON = "moderation-poison"
    HEAVY_POISON = "heavy-poison"
    IMPORTS_POISON = "imports-poison"
    WEBHOOKS_POISON = "webhooks-poison"
    JOBS_POISON = "jobs-poison"
    BLOB_POISON = "webjobs-blobtrigger-poison"


class Table(StrEnum):
    RECORDS = "records"
    PACING = "pacing"
