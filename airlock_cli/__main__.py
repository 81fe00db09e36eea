from airlock_cli.cli import main

main()
