from squad_fleet.testing.model.steps import bash


def replies(*texts):
    return [{"request": number, "text": text} for number, text in enumerate(texts, 1)]


def only_answers(roles, *texts, step=None):
    roles.developer(step or bash("true"), nothing_to_change=True, replies=replies(*texts))


def subjects(shop, pull):
    """Oldest first."""
    return shop.git.run("log", "--reverse", "--format=%s", f"main..{pull.head}").splitlines()


def ours(item):
    return [each.body for each in item.comments if each.body.startswith("<!-- squad:")]


def meanwhile(action):
    def step(request):
        action()
        return bash("true")

    return step
