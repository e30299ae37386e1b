from certeq.cli.main import main

main()
