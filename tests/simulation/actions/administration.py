"""What the people who run the site do."""

from tests.simulation.actions.registry import action
from tests.simulation.checks.spending import POST
from tests.simulation.model.facts import Request
from tests.simulation.model.people import ADMIN, MODERATOR, SPACES, UNMETERED_BACK_END
from tests.simulation.model.samples import PHRASES, WORDS
from tests.simulation.model.verdicts import verdicts_of_post


@action(0.7, runs_alone=True)
def change_site_words(simulation, dice):
    words = tuple(dice.sample(WORDS, dice.randint(0, len(WORDS))))
    simulation.journal.note(f"  the instances restart with the words {words}")
    simulation.world.restart(words)
    simulation.model.site_words.write(words, Request.done())
    return True


@action(1)
def edit_site_words(simulation, dice):
    """Read the words and save others, perhaps with a version that is out of date."""
    read, editor = simulation.look(MODERATOR, "/words").body, dice.choice((MODERATOR, ADMIN))
    fact, words = simulation.model.edited_words, dice.sample(WORDS, dice.randint(0, len(WORDS)))
    simulation.expect(tuple(read["words"]) in fact.possible(), "saved words are kept", read)
    is_stale = read["version"] > 0 and dice.random() < 0.2
    fact.write(tuple(words), request := Request())
    change = {"words": words, "version": read["version"] - is_stale}
    answer = simulation.send(editor, "PUT", "/words", change, request)
    if not simulation.is_disturbed:
        expected = 409 if is_stale and words != read["words"] else 200
        simulation.expect(answer.status == expected, "no save is lost to another", answer)
    return True


@action(1)
def check_text(simulation, dice):
    """A long post uses up a small budget."""
    word, phrase = dice.choice(("", *WORDS)), dice.choice(("", "", *PHRASES))
    space = dice.choice([place.space for place in simulation.places])
    repeats = dice.choice((1, 200, 400)) if simulation.world.limits else 1
    body = {"text": f"{word} {phrase} {POST * repeats}", "space": space}
    simulation.journal.note(f"  the back end has a post for {space} checked, with '{word}' and '{phrase}'")
    answer = simulation.world.request(UNMETERED_BACK_END, "POST", "/text-checks", body)
    if answer.is_success:
        allowed = verdicts_of_post(simulation.model, word, PHRASES.get(phrase, 0), space)
        simulation.expect(
            answer.body["verdict"] in allowed, "a post is judged as a file is", (answer, allowed)
        )
    return True


@action(0.3, runs_alone=True)
def raise_budget(simulation, dice):
    if budget := simulation.world.limits.get("daily_budget"):
        simulation.journal.note(f"  the instances restart with a budget of {budget + 20}")
        simulation.world.restart(daily_budget=budget + 20)
    return bool(budget)


@action(0.4)
def erase_owner(simulation, dice):
    # The manual asks that the owner's own requests have stopped.
    if simulation.is_racing or not (owner := simulation.pick_owner(dice)):
        return False
    if owner.id in simulation.model.suspended:
        simulation.model.suspended[owner.id].write(False, simulation.model.job(), is_sure=False)
    _erase(simulation, {"owner": owner.id}, lambda upload: upload.owner == owner)
    return True


@action(0.4)
def erase_space(simulation, dice):
    model, space = simulation.model, dice.choice(SPACES)
    model.policies[space].write((), model.job(), is_sure=False)
    _erase(simulation, {"space": space}, lambda upload: upload.place.space == space)
    return True


def _erase(simulation, subject, is_affected):
    model = simulation.model
    model.being_erased.update(subject.values())
    answer = simulation.send(ADMIN, "POST", "/erasures", subject)
    for upload in filter(is_affected, model.uploads.values()):
        upload.goes_with_job |= answer.is_success and "owner" in subject
        if answer.is_success and not (simulation.is_racing or model.document_of(upload)):
            upload.goes_with_space = subject.get("space")
