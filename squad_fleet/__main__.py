from squad_fleet.cli.main import main

main()
