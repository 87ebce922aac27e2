"""The sample project of the pipeline's tests, and what the roles do to it."""

ISSUE_TITLE = "Total ignores quantities"
ISSUE_BODY = "Two items at 3 each come to 3."
TESTS = """import unittest

from shop import total


class TotalTest(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(total([]), 0)
"""
NEW_TEST = """
    def test_quantities(self):
        self.assertEqual(total([(3, 2)]), 6)
"""
# Without site-packages the interpreter starts several times faster.
CONFIG = 'test = "python3 -S -m unittest -v"\nsetup = ""\n'
UNTESTED = 'test = ""\nsetup = ""\npipeline = "full"\n'
SHOP = {
    "README.md": "# Shop\n\n`total` adds prices.\n",
    "shop.py": "def total(lines):\n    return sum(price for price, count in lines)\n",
    "test_shop.py": TESTS,
    ".squad/config.toml": CONFIG,
}
CRITERION = "Two items at 3 each come to 6"
ROLES = ["Product Owner", "Architect", "Developer", "Tester", "Reviewer", "Doc Writer"]
SHORT_PATH = ["Product Owner", "Developer", "Reviewer"]


class RoleScripts:
    """The roles' turns on the shop.

    Each method that is named after a role scripts one more turn of it: its steps, then its result.
    `rest()` gives every role that has no script yet its usual turn.
    """

    def __init__(self, model):
        from squad_fleet.testing.model import steps

        self.model, self._steps, self._scripted = model, steps, set()

    def product_owner(self, *steps, **result):
        usual = {"user_story": "A buyer pays for every item.", "criteria": [CRITERION]}
        usual["size"] = "large"
        return self._turn("Product Owner", steps, usual | result)

    def architect(self, *steps, **result):
        usual = {"approach": "Multiply by the count.", "files": ["shop.py: total"]}
        return self._turn("Architect", steps, usual | result)

    def developer(self, *steps, **result):
        usual = {
            "commit_type": "fix",
            "commit_subject": "count every item in the total",
            "summary": "The total now multiplies each price by its count.",
            "changes": ["shop.py: multiplied"],
        }
        return self._turn("Developer", steps or [self.fix()], usual | result)

    def tester(self, *steps, **result):
        usual = {
            "tests_written": ["test_shop.py: quantities"],
            "coverage": [{"criterion": 1, "tests": ["test_quantities"]}],
        }
        steps = steps or [self._steps.write("test_shop.py", TESTS + NEW_TEST)]
        return self._turn("Tester", steps, usual | result)

    def peer_reviewer(self, *steps, **result):
        return self._turn("Peer Reviewer", steps, result)

    def reviewer(self, *steps, **result):
        verdict = "NEEDS-WORK" if result.get("issues") else "PASS"
        return self._turn("Reviewer", steps, {"verdict": verdict} | result)

    def doc_writer(self, *steps, **result):
        steps = steps or [self._steps.write("README.md", "# Shop\n\n`total` counts every item.\n")]
        return self._turn("Doc Writer", steps, result)

    def rest(self):
        """Script the usual turn for every role that has none yet."""
        for role in [*ROLES, "Peer Reviewer"]:
            if role not in self._scripted:
                getattr(self, role.lower().replace(" ", "_"))()
        return self

    def small(self):
        """Do as `rest()` does, but for the short path, on which the Developer adds the test."""
        if "Product Owner" not in self._scripted:
            self.product_owner(size="small")
        if "Developer" not in self._scripted:
            both = self._steps.together(
                self.fix(), self._steps.write("test_shop.py", TESTS + NEW_TEST)
            )
            self.developer(both, coverage=[{"criterion": 1, "tests": ["test_quantities"]}])
        return self.rest()

    def rest_in_brief(self):
        """Do as `rest()` does, but let only the Developer touch a file, which is quicker."""
        for role in {"Tester", "Doc Writer"} - self._scripted:
            self._turn(role, (), {})
        return self.rest()

    def fix(self, expression="price * count"):
        """Return the step that rewrites the shop's total with this expression."""
        source = f"def total(lines):\n    return sum({expression} for price, count in lines)\n"
        return self._steps.write("shop.py", source)

    def _turn(self, role, steps, result):
        when = {"when": result.pop("when")} if "when" in result else {}
        self._scripted.add(role)
        self.model.script(role, *steps, self._steps.result(**result), **when)
        return self
