from skylabeler.cli.main import main

main()
