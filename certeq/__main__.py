from certeq.cli.main import program

program()
