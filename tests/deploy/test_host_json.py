"""The constants that mirror host.json agree with it."""

from devkit.host import APP_ROOT
from devkit.host.config import load_config
from shared.pipeline.scaling import MESSAGES_FOR_AN_INSTANCE
from shared.pipeline.turns import QUEUED_FILES_FOR_ONE_OWNER
from shared.timing import FUNCTION_TIMEOUT
from shared.uploads.claims import MAX_ATTEMPTS

HOST = load_config(APP_ROOT, {})


def test_retired_blobs_are_removed_again_after_the_function_timeout():
    assert HOST.function_timeout == FUNCTION_TIMEOUT


def test_the_last_attempt_is_the_last_dequeue():
    assert HOST.queues.max_dequeue_count == MAX_ATTEMPTS


def test_one_owner_s_files_never_stop_the_host_from_fetching_messages():
    assert HOST.queues.new_batch_threshold >= QUEUED_FILES_FOR_ONE_OWNER


def test_a_waiting_video_has_as_many_messages_as_the_scaler_counts_for_an_instance():
    assert HOST.queues.batch_size + HOST.queues.threshold == MESSAGES_FOR_AN_INSTANCE
