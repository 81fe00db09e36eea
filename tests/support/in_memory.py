"""A forum on the simulation's in-memory app, for stories that need many files, many days or exact timing."""

import pytest

from shared.gateways.tables import Write
from tests.simulation import app
from tests.simulation.journal import Journal
from tests.simulation.model.people import ADMIN, MODERATOR, PRIVATE, Place
from tests.simulation.model.samples import SAMPLES
from tests.simulation.world import World, link_to

HIKING = Place("space", "hiking")
SAMPLE = {sample.label: sample for sample in reversed(SAMPLES.values())}
SAMPLE |= {f"stripped {label}": sample.served for label, sample in SAMPLE.items()}


class Forum(World):
    def ask(self, person, method, path, body=None):
        answer = self.request(person, method, path, body)
        assert answer.is_success, answer
        return answer.body

    def upload(self, owner, label, place=PRIVATE):
        created = self.send(owner, label, place)
        return self.ask(owner, "POST", f"/uploads/{created['id']}/complete?wait=true")

    def send(self, owner, label, place=PRIVATE):
        content = SAMPLE[label].content
        created = self.ask(
            owner, "POST", "/uploads", {"name": label, "size": len(content), **place._asdict()}
        )
        headers = {"x-ms-blob-type": "BlockBlob"}
        self.memory.signer.put(created["target"]["url"], content=content, headers=headers)
        return created

    def forget_answers(self):
        """Empty the cache, so that the same bytes are paid for again."""
        for partition, row in list(self.memory.records.rows()):
            if ".answers" in row.key:
                self.memory.records.commit(partition, [Write("delete", row.key)])

    def latest(self, upload):
        return self.ask(ADMIN, "GET", f"/uploads/{upload['id']}")

    def decide(self, upload, verdict, moderator=MODERATOR, **options):
        body = {"verdict": verdict, "version": self.latest(upload)["version"], **options}
        return self.ask(moderator, "POST", f"/uploads/{upload['id']}/decision", body)

    def status_of(self, *uploads):
        return [self.latest(each)["status"] for each in uploads]

    def refusal(self, person, method, path, body=None):
        answer = self.request(person, method, path, body)
        return answer.status, answer.body["code"]

    def report(self, reporter, upload):
        self.ask(reporter, "POST", f"/uploads/{upload['id']}/reports", {"reason": "Rude"})

    def forward(self, sender, upload, place):
        return self.ask(sender, "POST", f"/uploads/{upload['id']}/copies", place._asdict())

    def run_job(self, person, method, path, body=None):
        """Start a job, and return it once all work has ended."""
        job = self.ask(person, method, path, body)
        self.settle()
        return self.ask(person, "GET", f"/jobs/{job['id']}")

    def move(self, owner, upload, place):
        return self.ask(owner, "PATCH", f"/uploads/{upload['id']}", place._asdict())

    def put_document(self, owner, labels, place):
        markdown = " ".join(f"[file]({link_to(SAMPLE[label])})" for label in labels)
        return self.ask(owner, "PUT", "/documents/post", {"markdown": markdown, **place._asdict()})


@pytest.fixture
def forum():
    journal = Journal()
    forum = Forum(journal, quota=50_000)
    with app.installed(forum.memory, seed=1):
        yield forum
    journal.raise_first_breach()
