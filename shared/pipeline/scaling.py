"""Makes a file that waits for the heavy queue bring an instance of its own.

Azure's scaler asks for one instance for each 24 messages, as host.json says for every queue alike. An
instance also takes 24, and the scaler sees nothing in a queue whose messages are all taken. That suits
photos, but 24 videos would wait for one core. So a file that an instance turns away goes back with 23 copies
of its message. The first to find a free turn does the work, and the rest are dropped like any repeat.
"""

from shared.gateways.queues import Queues, WakeUp
from shared.resources import Queue
from shared.threads import in_parallel

# host.json's `batchSize` and `newBatchThreshold`.
MESSAGES_FOR_AN_INSTANCE = 24
# The default of AIRLOCK_MAXIMUM_INSTANCES. More copies would bring no instance, and only delay other files.
MOST_INSTANCES_ASKED_FOR = 40


def ask_for_an_instance(queues: Queues, queue: Queue, message: WakeUp) -> None:
    if queues.length(queue) < MESSAGES_FOR_AN_INSTANCE * MOST_INSTANCES_ASKED_FOR:
        in_parallel(lambda _: queues.send(queue, message), range(MESSAGES_FOR_AN_INSTANCE - 1), at_once=8)
