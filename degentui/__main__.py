from degentui.cli.main import main

main()
