from tempoloom.app.cli.main import main

main()
