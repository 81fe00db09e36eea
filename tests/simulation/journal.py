"""What happened in a run, and which guarantees it broke."""


class Breach(AssertionError):
    def __init__(self, check, detail):
        super().__init__(f"{check}: {detail}")
        self.check = check


class Journal:
    def __init__(self):
        self.lines = []
        self._breaches = []

    def note(self, line):
        self.lines.append(line)

    def expect(self, holds, check, detail):
        """Note a breach for later. Raised during a race, it would be caught by the app."""
        if not holds:
            self._breaches.append(Breach(check, detail))

    def raise_first_breach(self):
        if self._breaches:
            raise self._breaches[0]
