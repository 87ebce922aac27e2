from squad_fleet.cli.main import build_command


def test_every_command_has_help(squad):
    def show(words, command):
        assert squad(*words, "--help").stdout.startswith(" ".join(["Usage: squad", *words]))
        for name, each in sorted(getattr(command, "commands", {}).items()):
            show([*words, name], each)

    show([], build_command())
